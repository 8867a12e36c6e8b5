package report

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

const (
	projectRef = "project"
	// bomVersionLength is the schema's limit.
	bomVersionLength = 1024
)

// bomBuilder gives each lockfile components of its own, since two lockfiles can give one
// version different dependencies, scopes and verdicts.
type bomBuilder struct {
	bom
	taken map[string]bool
	// refs finds a registry package by lockfile, name and version.
	refs map[[3]string]string
}

func writeCycloneDX(w io.Writer, r *model.Result, _ Options) error {
	b := bomBuilder{taken: map[string]bool{}, refs: map[[3]string]string{},
		Schema: "http://cyclonedx.org/schema/bom-1.6.schema.json", Format: "CycloneDX", SpecVersion: "1.6", Version: 1,
		Metadata: describeAudit(r), Dependencies: []bomDependency{{Ref: projectRef}}}
	for i := range r.Lockfiles {
		ref := b.addLockfile(&r.Lockfiles[i])
		b.Dependencies[0].DependsOn = append(b.Dependencies[0].DependsOn, ref)
	}
	// For a change that touches no dependency, nothing is resolved.
	if len(r.Problems) > 0 || r.Base != nil && r.Base.Untouched {
		b.Compositions = []bomComposition{{Aggregate: "incomplete", Dependencies: []string{projectRef}}}
	}
	b.addVulnerabilities(r)
	sum, err := digest(b.bom)
	if err != nil {
		return err
	}
	// A UUID of version 8 may be made from a hash, so equal results get equal numbers.
	sum[6], sum[8] = sum[6]&0x0f|0x80, sum[8]&0x3f|0x80
	b.SerialNumber = fmt.Sprintf("urn:uuid:%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:])
	return encode(w, b.bom)
}

func describeAudit(r *model.Result) bomMetadata {
	m := bomMetadata{
		Timestamp: r.Run.Time, Component: bomComponent{Ref: projectRef, Type: "application", Name: projectName(r)},
		Properties: properties("status", string(r.Status)),
	}
	m.Tools.Components = []bomComponent{{Type: "application", Name: toolName, Version: clip(r.Run.Version, bomVersionLength)}}
	for _, p := range r.Problems {
		m.Properties = append(m.Properties, properties("problem", p.String())...)
	}
	for _, u := range foreign(r) {
		m.Properties = append(m.Properties, properties("unchecked", release(u.Package, u.Version)+" in "+u.Lockfile+": "+whyUnchecked(u))...)
	}
	for _, f := range layerFacts(r, Plain, Plain) {
		m.Properties = append(m.Properties, properties("layer", f.label+": "+f.value)...)
	}
	return m
}

// properties takes names and values in turn, and leaves out the empty values.
func properties(pairs ...string) (all []bomProperty) {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			all = append(all, bomProperty{toolName + ":" + pair[0], pair[1]})
		}
	}
	return all
}

func trueOrEmpty(set bool) string {
	if set {
		return "true"
	}
	return ""
}

// add gives a component a reference that no other has.
func (b *bomBuilder) add(name string, c bomComponent) string {
	c.Ref = Plain(name)
	for b.taken[c.Ref] {
		c.Ref += "~" + strconv.Itoa(len(b.Components))
	}
	b.taken[c.Ref], b.Components = true, append(b.Components, c)
	return c.Ref
}

func (b *bomBuilder) addLockfile(l *model.Lockfile) string {
	file := bomDependency{Ref: b.add("file:"+l.Path, bomComponent{
		Type: "application", Name: l.Path,
		Properties: properties("ecosystem", string(l.Ecosystem), "manager", string(l.Manager), "resolved", trueOrEmpty(l.Resolved)),
	})}
	refs, needed := make([]string, len(l.Packages)), make([]bool, len(l.Packages))
	for i := range l.Packages {
		refs[i] = b.addPackage(l.Path, l.Ecosystem, &l.Packages[i])
		for _, edge := range l.Packages[i].Dependencies {
			needed[edge.To] = true
		}
	}
	// An empty list claims that a package needs nothing, which a file without edges cannot tell.
	hasGraph := slices.Contains(needed, true)
	for i := range l.Packages {
		if l.Packages[i].Direct || !needed[i] {
			file.DependsOn = append(file.DependsOn, refs[i])
		}
		if hasGraph {
			node := bomDependency{Ref: refs[i]}
			for _, edge := range l.Packages[i].Dependencies {
				node.DependsOn = append(node.DependsOn, refs[edge.To])
			}
			node.DependsOn = sortedSet(node.DependsOn)
			b.Dependencies = append(b.Dependencies, node)
		}
	}
	b.Dependencies = append(b.Dependencies, file)
	return file.Ref
}

func (b *bomBuilder) addPackage(lockfile string, ecosystem model.Ecosystem, p *model.Package) string {
	c := bomComponent{
		Type: "library", Name: p.Name, Version: clip(p.Version, bomVersionLength),
		Properties: properties("lockfile", lockfile, "direct", trueOrEmpty(p.Direct), "source", string(p.Source), "marker", p.Marker),
	}
	if group, name, found := strings.Cut(p.Name, ":"); found && ecosystem == model.Maven {
		c.Group, c.Name = group, name
	}
	switch p.Scope {
	case model.Prod:
		c.Scope = "required"
	case model.Dev, model.Example:
		c.Scope = "excluded"
	}
	// A package URL would pass a fork or a local package off as the registry's.
	if p.Source != model.Registry {
		return b.add(lockfile+"#"+string(p.Source)+":"+p.Label(), c)
	}
	c.PURL = purl(ecosystem, p.Name, p.Version)
	ref := b.add(lockfile+"#"+p.Label(), c)
	b.refs[[3]string{lockfile, p.Name, p.Version}] = ref
	return ref
}

// refOf gives the component that has a finding. One that no lockfile lists, as a native tool may report, is added.
func (b *bomBuilder) refOf(f *model.Finding) string {
	if ref, listed := b.refs[[3]string{f.Lockfile, f.Package, f.Version}]; listed {
		return ref
	}
	return b.addPackage(f.Lockfile, f.Ecosystem, &model.Package{Name: f.Package, Version: f.Version, Direct: f.Direct, Scope: f.Scope})
}
