package githubtest

import (
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

type sarifLog struct {
	Schema  string `json:"$schema"`
	Version string
	Runs    []sarifRun
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name, Version string
			Rules         []sarifRule
		}
	}
	AutomationDetails struct{ ID string }
	Results           []sarifResult
}

type sarifText struct{ Text string }

type sarifRule struct {
	ID, Name                                string
	ShortDescription, FullDescription, Help sarifText
	Properties                              struct {
		Tags     []string
		Severity *string `json:"security-severity"`
	}
}

type sarifResult struct {
	RuleID    string
	Message   sarifText
	Locations []struct {
		PhysicalLocation struct {
			ArtifactLocation struct{ URI string }
			Region           struct{ StartLine, StartColumn, EndLine, EndColumn int }
		}
	}
	PartialFingerprints struct{ PrimaryLocationLineHash string }
}

func (r *sarifRun) category() string {
	return r.AutomationDetails.ID[:max(strings.LastIndex(r.AutomationDetails.ID, "/"), 0)]
}

type faults []string

func (f *faults) require(met bool, fault string) {
	if !met && !slices.Contains(*f, fault) {
		*f = append(*f, fault)
	}
}

// faults lists the rules of code scanning that a file breaks.
func (l *sarifLog) faults() (f faults) {
	f.require(l.Schema != "" && l.Version == "2.1.0", "the schema or version is wrong")
	f.require(within(len(l.Runs), 20), "there must be 1 to 20 runs")
	categories := map[string]bool{}
	for _, run := range l.Runs {
		driver := run.Tool.Driver
		f.require(driver.Name != "" && run.Results != nil, "a run lacks its tool or results")
		f.require(!categories[run.category()], "two runs share a category")
		categories[run.category()] = true
		f.require(len(run.Results) <= 25_000 && len(driver.Rules) <= 25_000, "too many results or rules")
		rules := map[string]bool{}
		for _, rule := range driver.Rules {
			f.require(rule.ID != "" && !rules[rule.ID], "rule ids must be unique")
			rules[rule.ID] = true
			f.checkRule(&rule)
		}
		for _, result := range run.Results {
			f.require(rules[result.RuleID], "a result names no rule")
			f.checkResult(&result)
		}
	}
	return f
}

func within(n, most int) bool { return n >= 1 && n <= most }

func (f *faults) checkRule(rule *sarifRule) {
	length := utf8.RuneCountInString
	f.require(within(length(rule.ShortDescription.Text), 1024) && within(length(rule.FullDescription.Text), 1024) &&
		rule.Help.Text != "" && length(rule.Name) <= 255, "a rule's text is missing or too long")
	tags := rule.Properties.Tags
	f.require(len(tags) <= 20 && len(slices.Compact(slices.Sorted(slices.Values(tags)))) == len(tags), "tags must be unique and at most 20")
	if severity := rule.Properties.Severity; severity != nil {
		_, err := strconv.ParseFloat(*severity, 64)
		f.require(err == nil, "security-severity is not a number")
	}
}

func (f *faults) checkResult(result *sarifResult) {
	f.require(result.Message.Text != "" && result.PartialFingerprints.PrimaryLocationLineHash != "", "a result lacks its message or fingerprint")
	f.require(within(len(result.Locations), 1000), "a result must have 1 to 1,000 locations")
	for _, location := range result.Locations {
		uri, region := location.PhysicalLocation.ArtifactLocation.URI, location.PhysicalLocation.Region
		parsed, err := url.Parse(uri)
		f.require(err == nil && parsed.Scheme == "" && parsed.EscapedPath() == uri && filepath.IsLocal(parsed.Path), "a location is not an escaped, relative path")
		f.require(min(region.StartLine, region.StartColumn, region.EndLine, region.EndColumn) >= 1, "a region is incomplete")
	}
}
