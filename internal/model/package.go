// Package model holds the plain types that the stages of an audit share.
package model

import (
	"path"
	"slices"
	"strings"

	"github.com/package-url/packageurl-go"
)

// Ecosystem is a package universe, spelled as its purl type.
type Ecosystem string

// The ecosystems that are audited.
const (
	NPM   Ecosystem = "npm"
	PyPI  Ecosystem = "pypi"
	Go    Ecosystem = "golang"
	Cargo Ecosystem = "cargo"
	Maven Ecosystem = "maven"
)

// Ecosystems lists them all, in the order that reports use.
var Ecosystems = []Ecosystem{NPM, PyPI, Go, Cargo, Maven}

// Normalize gives the spelling under which the ecosystem compares package names.
func (e Ecosystem) Normalize(name string) string {
	if e != PyPI {
		return name
	}
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '-' || r == '_' || r == '.' })
	return strings.Join(words, "-")
}

// PURL gives the package URL of one version of a package.
func (e Ecosystem) PURL(name, version string) string {
	cut := strings.LastIndexByte(name, '/')
	if e == Maven {
		cut = strings.IndexByte(name, ':')
	}
	purl := packageurl.PackageURL{Type: string(e), Namespace: name[:max(cut, 0)], Name: name[cut+1:], Version: version}
	return purl.ToString()
}

// Scope says whether a package ships with the project.
type Scope string

// The scopes, from the most exposed to the least.
const (
	Prod         Scope = "prod"
	UnknownScope Scope = "unknown"
	Dev          Scope = "dev"
	Example      Scope = "example"
)

// Exposure orders scopes: the more likely to ship, the higher.
func (s Scope) Exposure() int {
	return rank(s, Example, Dev, UnknownScope, Prod)
}

// Source says where a package's code comes from. Advisories describe registry packages only.
type Source string

// The sources. A registry is the zero value because nearly every package has it.
const (
	Registry Source = ""
	Git      Source = "git"
	Tarball  Source = "url"
	Local    Source = "local"
)

// Release identifies one version of a package, whichever file names it.
type Release struct {
	Ecosystem Ecosystem
	Name      string
	Version   string
}

// Package is one version of a dependency in one lockfile.
type Package struct {
	// Name is the registry's name: normalised for PyPI, group:artifact for Maven, never an npm alias.
	Name string `json:"name"`
	// Version is spelled as the package manager spells it, so Go's has its "v".
	Version string `json:"version"`
	PURL    string `json:"purl"`
	Direct  bool   `json:"direct"`
	Scope   Scope  `json:"scope"`
	Source  Source `json:"source,omitzero"`
	// Line is the line of the version, or of what brings the package in when no line states it.
	Line int `json:"line"`
	// File holds Line when that is not the lockfile itself, as with go.sum.
	File string `json:"file,omitzero"`
	// Marker is the condition under which Python installs the package.
	Marker       string `json:"marker,omitzero"`
	Dependencies []Edge `json:"dependencies,omitempty"`

	// Hash and URL are what the lockfile records of the download.
	Hash string `json:"-"`
	URL  string `json:"-"`
	// Copies are the differing downloads of further copies of this version.
	Copies []Download `json:"-"`
	// Declarations are the places where the project asks for a direct dependency.
	Declarations []Declaration `json:"-"`
}

// Download is what a lockfile records of one copy's archive.
type Download struct{ Hash, URL string }

// Downloads gives those of all the package's copies.
func (p *Package) Downloads() []Download {
	return append([]Download{{p.Hash, p.URL}}, p.Copies...)
}

// Answers reports whether a person's query means this package: its name or alias in any letter
// case, or a Maven artifact without its group, each with an optional @version.
func (p *Package) Answers(ecosystem Ecosystem, query string) bool {
	if at := strings.LastIndexByte(query, '@'); at > 0 {
		if strings.TrimPrefix(query[at+1:], "v") != strings.TrimPrefix(p.Version, "v") {
			return false
		}
		query = query[:at]
	}
	_, artifact, _ := strings.Cut(p.Name, ":")
	return query != "" && (strings.EqualFold(ecosystem.Normalize(query), p.Name) || strings.EqualFold(query, artifact) ||
		slices.ContainsFunc(p.Declarations, func(d Declaration) bool { return d.Alias == query }))
}

// Label is the name@version form that dependency paths use.
func (p *Package) Label() string {
	if p.Version == "" {
		return p.Name
	}
	return p.Name + "@" + p.Version
}

// Declaration is a manifest's request for a package.
type Declaration struct {
	// Manifest is the file to edit in order to change the request.
	Manifest string
	// Workspace names the member that asks; it is empty for the root project.
	Workspace string
	// Alias is the name that the project's code uses, when it differs from the package's.
	Alias string
	// Range is the constraint as written, or empty when it is not known.
	Range string
	// Group is the manifest's section or named group, such as devDependencies.
	Group string
	// Setter is what really sets a Maven version: "property:NAME", "parent:G:A:V" or "bom:G:A:V".
	Setter string
	// SetAt is the line of Manifest that has a Maven version, or where its <parent> begins.
	SetAt int
	Dev   bool
}

// Manager is the tool that maintains a lockfile, which decides the commands of an upgrade plan.
type Manager string

// The package managers.
const (
	ManagerNPM      Manager = "npm"
	ManagerYarn     Manager = "yarn"
	ManagerBerry    Manager = "yarn-berry"
	ManagerPNPM     Manager = "pnpm"
	ManagerBun      Manager = "bun"
	ManagerPip      Manager = "pip"
	ManagerPipTools Manager = "pip-tools"
	ManagerPoetry   Manager = "poetry"
	ManagerUV       Manager = "uv"
	ManagerPipenv   Manager = "pipenv"
	ManagerPDM      Manager = "pdm"
	ManagerGo       Manager = "go"
	ManagerCargo    Manager = "cargo"
	ManagerMaven    Manager = "maven"
	ManagerGradle   Manager = "gradle"
)

// Lockfile is the dependency graph that one file gives.
type Lockfile struct {
	Path      string    `json:"path"`
	Ecosystem Ecosystem `json:"ecosystem"`
	Manager   Manager   `json:"manager"`
	// Resolved marks versions that a fresh install would get, as opposed to locked ones.
	Resolved bool      `json:"resolved,omitzero"`
	Packages []Package `json:"packages"`
}

// Release identifies one of the lockfile's packages.
func (l *Lockfile) Release(p *Package) Release {
	return Release{l.Ecosystem, p.Name, p.Version}
}

// IsExample reports whether a file lies in an example, fixture, test-data, benchmark or docs folder,
// or in a project template, whose folder has a placeholder in its name.
func IsExample(file string) bool {
	for folder := range strings.SplitSeq(strings.ToLower(path.Dir(file)), "/") {
		if strings.Contains(folder, "{{") {
			return true
		}
		switch strings.Trim(folder, "_") {
		case "example", "examples", "fixture", "fixtures", "test-fixtures", "testfixtures", "test_fixtures",
			"testdata", "test-data", "test_data", "bench", "benches", "benchmark", "benchmarks", "doc", "docs":
			return true
		}
	}
	return false
}
