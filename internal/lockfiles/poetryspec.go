package lockfiles

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
)

func poetryRequest(name string, spec *document.Node) (r pyRequest) {
	r.Name, r.Features = model.PyPI.Normalize(name), spec.Texts("extras")
	r.Range = poetryRange(cmp.Or(spec.Text(), spec.Text("version")))
	r.locateBy(spec)

	var conditions []string
	for specifier := range strings.SplitSeq(poetryRange(spec.Text("python")), ",") {
		if operand := strings.TrimLeft(specifier, "<>=!~"); operand != "" {
			variable := "python_version"
			if strings.Count(operand, ".") > 1 {
				variable = "python_full_version"
			}
			conditions = append(conditions, variable+" "+strings.TrimSuffix(specifier, operand)+" "+strconv.Quote(operand))
		}
	}
	if platform := spec.Text("platform"); platform != "" {
		conditions = append(conditions, "sys_platform == "+strconv.Quote(platform))
	}
	if markers := spec.Text("markers"); markers != "" {
		conditions = append(conditions, "("+markers+")")
	}
	r.Marker = strings.Join(conditions, " and ")
	return r
}

// poetryRange spells one of Poetry's constraints in PEP 440. That has no "or", so alternatives
// become the span from the first to the last.
func poetryRange(constraint string) string {
	choices := strings.FieldsFunc(constraint, func(c rune) bool { return c == '|' })
	if len(choices) < 2 {
		return strings.Join(poetrySpecifiers(constraint), ",")
	}
	var span []string
	for _, end := range [][2]string{{">", choices[0]}, {"<", choices[len(choices)-1]}} {
		for _, specifier := range poetrySpecifiers(end[1]) {
			if strings.HasPrefix(specifier, end[0]) {
				span = append(span, specifier)
			} else if pinned, exact := strings.CutPrefix(specifier, "=="); exact && !strings.Contains(pinned, "*") {
				span = append(span, end[0]+"="+pinned)
			}
		}
	}
	return strings.Join(span, ",")
}

func poetrySpecifiers(constraint string) (specifiers []string) {
	operator := ""
	for word := range strings.FieldsFuncSeq(constraint, func(c rune) bool { return c == ',' || c == ' ' }) {
		operand := strings.TrimLeft(word, "<>=!~^")
		operator = cmp.Or(strings.TrimSuffix(word, operand), operator)
		switch {
		case operand == "":
			continue
		case operand == "*":
		case operator == "^", operator == "~":
			specifiers = append(specifiers, ">="+operand, "<"+poetryCeiling(operator, operand))
		case operator == "", operator == "=":
			specifiers = append(specifiers, "=="+operand)
		default:
			specifiers = append(specifiers, operator+operand)
		}
		operator = ""
	}
	return specifiers
}

// poetryCeiling is the first version that a caret or a tilde leaves out.
func poetryCeiling(operator, floor string) string {
	release := strings.TrimSuffix(floor, strings.TrimLeft(floor, "0123456789."))
	numbers := strings.Split(strings.TrimSuffix(release, "."), ".")
	at := min(1, len(numbers)-1)
	if operator == "^" {
		for at = 0; at < min(2, len(numbers)-1) && numbers[at] == "0"; {
			at++
		}
	}
	number, _ := strconv.Atoi(numbers[at])
	return strings.Join(append(numbers[:at], strconv.Itoa(number+1)), ".")
}
