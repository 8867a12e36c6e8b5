package version

import (
	"fmt"
	"strings"
)

func parsePythonRange(text string) ([]conditions, error) {
	var all conditions
	previews := false
	// Package metadata may put the list in parentheses.
	for specifier := range strings.SplitSeq(strings.Trim(text, "()"), ",") {
		operator, operand := cutOperator(specifier)
		if operator == "" && operand == "" {
			continue
		}
		holds := parseSpecifier(operator, operand)
		if holds == nil {
			return nil, fmt.Errorf("%.80q is not a PEP 440 specifier", strings.TrimSpace(specifier))
		}
		all = append(all, holds)
		previews = previews || operator != "!=" && parsePython(operand).prerelease()
	}
	if !previews {
		all = append(all, func(v string) bool { return !parsePython(v).prerelease() })
	}
	return []conditions{all}, nil
}

// parseSpecifier gives nil for what is not a specifier.
func parseSpecifier(operator, operand string) func(string) bool {
	if operator == "===" {
		return func(v string) bool { return strings.EqualFold(v, operand) }
	}
	operand, wildcard := strings.CutSuffix(operand, ".*")
	bound := parsePython(operand)
	equality := operator == "==" || operator == "!="
	if !bound.valid() || !equality && (wildcard || bound.local != "") || wildcard && bound != bound.base() {
		return nil
	}
	holds := bound.test(operator, wildcard)
	if holds == nil {
		return nil
	}
	return func(v string) bool {
		p := parsePython(v)
		if bound.local == "" {
			p.local = ""
		}
		return p.valid() && holds(p)
	}
}

// test gives the meaning of an operator whose operand is p.
func (p python) test(operator string, wildcard bool) func(python) bool {
	switch operator {
	case "==", "!=":
		return func(v python) bool {
			return (v.compare(p) == 0 || wildcard && v.startsWith(p)) == (operator == "==")
		}
	case "<=":
		return func(v python) bool { return v.compare(p) <= 0 }
	case ">=":
		return func(v python) bool { return v.compare(p) >= 0 }
	case "<":
		if !p.prerelease() { // <2 leaves out the pre-releases of 2
			p.dev.rank = 1
		}
		return func(v python) bool { return v.compare(p) < 0 }
	case ">":
		return func(v python) bool {
			if !p.post.present() && !p.dev.present() { // >2 leaves out the post-releases of 2
				v = v.withoutPost()
			}
			return v.compare(p) > 0
		}
	case "~=":
		if last := strings.LastIndexByte(p.release, '.'); last >= 0 {
			series := python{epoch: p.epoch, release: p.release[:last]}
			return func(v python) bool { return v.compare(p) >= 0 && v.startsWith(series) }
		}
	}
	return nil
}

func (p python) base() python { return python{epoch: p.epoch, release: p.release} }

func (p python) withoutPost() python {
	if p.post.present() {
		p.post, p.dev = suffix{}, suffix{}
	}
	return p
}

func (p python) startsWith(prefix python) bool {
	for have, want := p.release, prefix.release; want != ""; {
		var x, y string
		x, have = nextNumber(have)
		y, want = nextNumber(want)
		if x != y {
			return false
		}
	}
	return p.epoch == prefix.epoch
}
