package report

import "time"

// The part of CycloneDX 1.6 that is written.

type bom struct {
	Schema          string             `json:"$schema"`
	Format          string             `json:"bomFormat"`
	SpecVersion     string             `json:"specVersion"`
	SerialNumber    string             `json:"serialNumber"`
	Version         int                `json:"version"`
	Metadata        bomMetadata        `json:"metadata"`
	Components      []bomComponent     `json:"components"`
	Dependencies    []bomDependency    `json:"dependencies"`
	Compositions    []bomComposition   `json:"compositions,omitempty"`
	Vulnerabilities []bomVulnerability `json:"vulnerabilities"`
}

type bomMetadata struct {
	Timestamp time.Time `json:"timestamp,omitzero"`
	Tools     struct {
		Components []bomComponent `json:"components"`
	} `json:"tools"`
	Component  bomComponent  `json:"component"`
	Properties []bomProperty `json:"properties"`
}

type bomComponent struct {
	Ref        string        `json:"bom-ref,omitzero"`
	Type       string        `json:"type"`
	Group      string        `json:"group,omitzero"`
	Name       string        `json:"name"`
	Version    string        `json:"version,omitzero"`
	Scope      string        `json:"scope,omitzero"`
	PURL       string        `json:"purl,omitzero"`
	Properties []bomProperty `json:"properties,omitempty"`
}

type bomProperty struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

type bomDependency struct {
	Ref       string   `json:"ref"`
	DependsOn []string `json:"dependsOn"`
}

type bomComposition struct {
	Aggregate    string   `json:"aggregate"`
	Dependencies []string `json:"dependencies"`
}

type bomVulnerability struct {
	ID             string         `json:"id"`
	Source         bomSource      `json:"source"`
	References     []bomReference `json:"references,omitempty"`
	Ratings        []bomRating    `json:"ratings"`
	CWEs           []int          `json:"cwes,omitempty"`
	Description    string         `json:"description,omitzero"`
	Detail         string         `json:"detail,omitzero"`
	Recommendation string         `json:"recommendation,omitzero"`
	Published      time.Time      `json:"published,omitzero"`
	Analysis       bomAnalysis    `json:"analysis,omitzero"`
	Affects        []bomAffected  `json:"affects"`
	Properties     []bomProperty  `json:"properties"`
}

type bomSource struct {
	Name string `json:"name"`
	URL  string `json:"url,omitzero"`
}

type bomReference struct {
	ID     string    `json:"id"`
	Source bomSource `json:"source"`
}

type bomRating struct {
	Score    float64 `json:"score,omitzero"`
	Severity string  `json:"severity"`
	Method   string  `json:"method,omitzero"`
	Vector   string  `json:"vector,omitzero"`
}

type bomAnalysis struct {
	State         string `json:"state,omitzero"`
	Justification string `json:"justification,omitzero"`
	Detail        string `json:"detail,omitzero"`
}

type bomAffected struct {
	Ref string `json:"ref"`
}
