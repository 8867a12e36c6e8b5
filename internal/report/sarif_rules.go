package report

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

const (
	// GitHub keeps no more tags of a rule.
	sarifTags = 10
	// Advisory texts are what could take a file past GitHub's 10 MB, so the worst flaws share a budget.
	sarifDetailsBytes  = 4 << 20
	sarifDetailsLength = 4000
)

// ruleSet collects one rule per advisory, from its worst finding.
type ruleSet struct {
	list       []sarifRule
	positions  map[string]int
	advisories map[string]model.Advisory
	plan       *plan
	spent      int
}

func newRuleSet(r *model.Result, p *plan) *ruleSet {
	return &ruleSet{plan: p, positions: map[string]int{}, advisories: advisoriesByID(r)}
}

func (s *ruleSet) index(f *model.Finding) int {
	id := clip(Plain(cmp.Or(f.ID, "unnamed")), 255)
	at, seen := s.positions[id]
	if !seen {
		at, s.positions[id] = len(s.list), len(s.list)
		s.list = append(s.list, s.rule(id, f))
	}
	return at
}

func (s *ruleSet) rule(id string, f *model.Finding) sarifRule {
	advisory := s.advisories[f.ID]
	summary := cmp.Or(strings.TrimSpace(Plain(f.Summary)), id)
	var details string
	var fix *step
	if s.spent < sarifDetailsBytes {
		details, fix = clip(strings.TrimSpace(advisory.Details), sarifDetailsLength), s.plan.stepOf[f]
	}
	rule := sarifRule{
		ID:               id,
		Name:             id,
		ShortDescription: sarifMessage(summary),
		FullDescription:  sarifMessage(cmp.Or(details, summary)),
		HelpURI:          advisoryURL(f),
	}
	rule.Help = sarifText{Text: strings.TrimSpace(rule.ShortDescription.Text + " " + rule.HelpURI), Markdown: help(f, fix, details)}
	rule.Properties.Tags = tags(f, advisory.CWEs)
	rule.Properties.SecuritySeverity = securitySeverity(f)
	s.spent += len(rule.FullDescription.Text) + len(rule.Help.Markdown)
	return rule
}

// help is shared by all of a flaw's alerts, so its step says which lockfile it is for.
func help(f *model.Finding, fix *step, details string) string {
	text := advisoryLink(f) + " " + prose(f.Summary, summaryLength)
	if len(f.Aliases) > 0 {
		text += "\n\nAlso known as " + some(f.Aliases, 10, code) + "."
	}
	if fix != nil {
		text += "\n\n" + markdownStep(fix, true) + "\n" + explain(fix.Caveat)
	}
	if details != "" {
		text += "\n\nThe advisory says:\n\n" + codeBlock(details)
	}
	return text
}

func tags(f *model.Finding, cwes []string) []string {
	all := []string{"security", string(f.Kind)}
	if f.Kind == model.Notice {
		all[0] = "maintainability"
	}
	for _, cwe := range cwes {
		all = append(all, "external/cwe/"+strings.ToLower(cwe))
	}
	var unique []string
	for _, tag := range append(all, f.Aliases...) {
		if tag = clip(Plain(tag), 100); tag != "" && len(unique) < sarifTags && !slices.Contains(unique, tag) {
			unique = append(unique, tag)
		}
	}
	return unique
}

// securitySeverity gives the number from which GitHub derives its own word: the score if that
// leads to our word, else one that does. What nobody rated gets none.
func securitySeverity(f *model.Finding) string {
	if f.Kind == model.Notice || f.Severity == model.Unrated && f.Kind != model.Malware {
		return ""
	}
	var lowest, highest, typical float64
	switch f.GateSeverity() {
	case model.Critical:
		lowest, highest, typical = 9, 10, 9.5
	case model.High:
		lowest, highest, typical = 7, 8.9, 8
	case model.Medium:
		lowest, highest, typical = 4, 6.9, 5.5
	default:
		lowest, highest, typical = 0.1, 3.9, 2
	}
	score := f.Score
	if score < lowest || score > highest {
		score = typical
	}
	return strconv.FormatFloat(score, 'f', 1, 64)
}
