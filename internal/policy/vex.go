package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/org/agent-audit/internal/model"
)

// statement is what an OpenVEX document says of one flaw.
type statement struct {
	ids      []string
	products []component
	// waiver has no reason unless the status is not_affected or fixed.
	waiver model.Waiver
	time   time.Time
	from   *origin
	line   int
}

// component is a product or a part of one.
type component struct {
	id string
	// Release is empty when id is no package URL.
	model.Release
	parts []component
}

func (c *component) is(r model.Release) bool {
	return c.Ecosystem == r.Ecosystem && strings.EqualFold(r.Ecosystem.Normalize(c.Name), r.Name) &&
		(c.Version == "" || sameVersion(c.Version, r.Version))
}

// applyVEX lets the latest statement about each finding decide. Of equally late ones the last read does.
func (p *Policy) applyVEX(result *model.Result) {
	if len(p.statements) == 0 {
		return
	}
	byID := map[string][]int{}
	for i := range p.statements {
		for _, id := range p.statements[i].ids {
			byID[strings.ToLower(id)] = append(byID[strings.ToLower(id)], i)
		}
	}
	for i := range result.Findings {
		f := &result.Findings[i]
		var about []int
		for _, id := range f.IDs() {
			about = append(about, byID[strings.ToLower(id)]...)
		}
		about = slices.DeleteFunc(about, func(s int) bool { return !p.speaksOf(&p.statements[s], f, result) })
		if len(about) == 0 || f.Ignored != nil {
			continue
		}
		latest := slices.MaxFunc(about, func(a, b int) int { return cmp.Or(p.statements[a].time.Compare(p.statements[b].time), a-b) })
		if s := &p.statements[latest]; s.waiver.Reason != "" {
			f.Ignored = new(s.waiver)
			f.Ignored.File, f.Ignored.Line = s.from.shown, s.line
		}
	}
}

// speaksOf notes a statement that would waive the finding but for its product, which is easily overlooked.
func (p *Policy) speaksOf(s *statement, f *model.Finding, result *model.Result) bool {
	var foreign string
	for _, product := range s.products {
		switch {
		case product.parts != nil && !slices.ContainsFunc(product.parts, func(part component) bool { return part.is(f.Release()) }):
		case product.is(f.Release()), p.isProject(&product, s.from), product.aloneBringsIn(f, result.Lockfiles):
			return true
		case product.parts != nil || !slices.Contains(model.Ecosystems, product.Ecosystem):
			foreign = product.id
		}
	}
	if foreign != "" && s.waiver.Reason != "" && !s.from.shared {
		s.from.note(result, s.line, fmt.Sprintf("not applied to %s: %s is neither listed under vex-products nor all that brings the package in", f.Package, foreign))
	}
	return false
}

// isProject takes a generic product, as --format openvex writes it, for the project whose own
// policy names the document, because a checkout's folder has no lasting name.
func (p *Policy) isProject(product *component, from *origin) bool {
	unversioned, _, _ := strings.Cut(product.id, "@")
	name := product.Name[strings.LastIndexAny(product.Name, "/:")+1:]
	return product.Ecosystem == "generic" && !from.shared ||
		slices.Contains(p.products, product.id) || slices.Contains(p.products, unversioned) ||
		!slices.Contains(model.Ecosystems, product.Ecosystem) && name != "" && slices.Contains(p.target.Names, name)
}

// aloneBringsIn reports whether the component is a dependency through which every path to a finding's package leads.
func (c *component) aloneBringsIn(f *model.Finding, lockfiles []model.Lockfile) bool {
	at := slices.IndexFunc(lockfiles, func(l model.Lockfile) bool { return l.Path == f.Lockfile })
	if at < 0 || c.Ecosystem != f.Ecosystem {
		return false
	}
	lockfile := &lockfiles[at]
	tracer, seen, met := model.NewTracer(lockfile.Packages), map[int]bool{}, false
	var queue []int
	for i := range lockfile.Packages {
		if lockfile.Release(&lockfile.Packages[i]) == f.Release() {
			queue = append(queue, i)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		switch node := queue[0]; {
		case seen[node]:
		case c.is(lockfile.Release(&lockfile.Packages[node])):
			met = true
		case lockfile.Packages[node].Direct || len(tracer.Dependents(node)) == 0:
			return false
		default:
			seen[node] = true
			queue = append(queue, tracer.Dependents(node)...)
		}
	}
	return met
}
