package model

// Verdict is a model's opinion of a finding.
type Verdict string

// The verdicts.
const (
	Affected    Verdict = "affected"
	NotAffected Verdict = "not-affected"
	Uncertain   Verdict = "uncertain"
	Untriaged   Verdict = "untriaged"
)

// Urgency orders verdicts. An uncertain one tells no more than none.
func (v Verdict) Urgency() int {
	return rank(v, Affected) - rank(v, NotAffected)
}

// Justification is OpenVEX's name for why a project is not affected.
type Justification string

// The justifications.
const (
	ComponentNotPresent Justification = "component_not_present"
	CodeNotPresent      Justification = "vulnerable_code_not_present"
	CodeNotExecuted     Justification = "vulnerable_code_not_in_execute_path"
	CodeNotControlled   Justification = "vulnerable_code_cannot_be_controlled_by_adversary"
	Mitigated           Justification = "inline_mitigations_already_exist"
)

// Justifications lists them all.
var Justifications = []Justification{ComponentNotPresent, CodeNotPresent, CodeNotExecuted, CodeNotControlled, Mitigated}

// Triage is a verdict with its grounds.
type Triage struct {
	Verdict       Verdict       `json:"verdict"`
	Justification Justification `json:"justification,omitzero"`
	// Reason is the model's or, for a finding that the agent left untriaged, why it did.
	Reason   string     `json:"reason"`
	Evidence []Evidence `json:"evidence"`
	Model    string     `json:"model,omitzero"`
	// Cached marks a verdict that an earlier run reached.
	Cached bool `json:"cached,omitzero"`
}

// Judged reports whether a model gave a verdict.
func (t *Triage) Judged() bool {
	return t.Verdict == Affected || t.Verdict == NotAffected || t.Verdict == Uncertain
}

// Spend is what one run's calls to a model used.
type Spend struct {
	Model string `json:"model"`
	// InputTokens leaves out those read from or written to the prompt cache.
	InputTokens      int `json:"input_tokens"`
	CacheReadTokens  int `json:"cache_read_tokens"`
	CacheWriteTokens int `json:"cache_write_tokens"`
	OutputTokens     int `json:"output_tokens"`
	// Dollars is an estimate from list prices.
	Dollars float64 `json:"dollars"`
	// Assumed is set when the model's price was not known, or its endpoint counted no tokens.
	Assumed bool `json:"assumed,omitzero"`
}
