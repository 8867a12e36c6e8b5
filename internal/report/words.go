package report

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

// The phrases that the formats share. Each takes the format's way to quote untrusted text,
// or leaves escaping to its caller.

const (
	resolvedLabel = "resolved, not locked"
	osvSource     = "osv"
	problemsTitle = "Problems that make this audit incomplete"
	ellipsis      = "…"
	seeJSON       = "--format json lists everything."
)

// quoter makes a name from the result safe in one format.
type quoter func(string) string

// whyUnchecked gives the reason, and warns when the package may be a fork of a flawed one.
func whyUnchecked(u model.Unchecked) string {
	if len(u.Namesakes) == 0 {
		return u.Reason
	}
	return u.Reason + "; the registry's package of this name and version has " + some(u.Namesakes, 3, Plain)
}

func release(name, version string) string {
	return strings.TrimSpace(name + " " + version)
}

// place gives file:line, or the file alone when the line is not known.
func place(file string, line int) string {
	if line <= 0 {
		return file
	}
	return file + ":" + strconv.Itoa(line)
}

// some lists up to limit names and counts the rest.
func some(names []string, limit int, quote quoter) string {
	shown, rest := head(names, limit)
	quoted := make([]string, len(shown))
	for i, name := range shown {
		quoted[i] = quote(name)
	}
	if len(rest) > 0 {
		return strings.Join(quoted, ", ") + " and " + number(len(rest)) + " more"
	}
	return strings.Join(quoted, ", ")
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return number(n) + " " + noun + "s"
}

func verb(n int, stem string) string {
	if n == 1 {
		return stem + "s"
	}
	return stem
}

func number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", number(n/1000), n%1000)
}

// dotted joins the parts that are not empty.
func dotted(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, " · ")
}

// purl turns invalid bytes into what a saved result would hold.
func purl(ecosystem model.Ecosystem, name, version string) string {
	return ecosystem.PURL(string([]rune(name)), string([]rune(version)))
}
