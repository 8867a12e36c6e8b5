package model

// Manifest is what a project with no lockfile asks for. It is plain data: a resolver generates its
// own input from it and never sees the project's file.
type Manifest struct {
	Path      string
	Ecosystem Ecosystem
	Manager   Manager
	Requests  []Request
	// Constraints limit or override versions without asking for a package.
	Constraints []Request
	// Runtime is the Python versions, or the Rust version, that the project states.
	Runtime string
}

// Request is one dependency of a manifest. Only those from a registry are resolved.
type Request struct {
	Declaration
	// Name is spelled as Package.Name is.
	Name   string
	Line   int
	Source Source
	// Features are Python's extras or Cargo's features.
	Features          []string
	NoDefaultFeatures bool
	Marker            string
}
