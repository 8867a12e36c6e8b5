package policy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/package-url/packageurl-go"

	"github.com/org/agent-audit/internal/document"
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

func (p *Policy) parseVEX(from *origin, text []byte) error {
	// An empty file is what --format openvex writes when it has nothing to state.
	if len(bytes.TrimSpace(text)) == 0 {
		return nil
	}
	root, err := document.JSON(text)
	if err != nil {
		return err
	}
	if !strings.HasPrefix(root.Text("@context"), "https://openvex.dev/ns") {
		return errors.New("not an OpenVEX document: its @context does not name openvex.dev")
	}
	issued := root.Text("timestamp")
	for _, node := range root.Children("statements") {
		s, err := readStatement(node, issued)
		if err != nil {
			return document.Errorf(node.Line(), "%v", err)
		}
		s.from = from
		p.statements = append(p.statements, s)
	}
	return nil
}

// readStatement also reads the first version of the format, whose flaws and products are plain strings.
func readStatement(node *document.Node, issued string) (s statement, err error) {
	flaw := node.Get("vulnerability")
	name := cmp.Or(flaw.Text("name"), flaw.Text())
	if name == "" {
		return s, errors.New("the statement names no vulnerability")
	}
	s = statement{ids: append(flaw.Texts("aliases"), name), line: node.Line()}

	stamp := cmp.Or(node.Text("last_updated"), node.Text("timestamp"), issued)
	if s.time, err = time.Parse(time.RFC3339, stamp); err != nil {
		return s, fmt.Errorf("the timestamp %q is not like 2027-06-01T12:00:00Z", stamp)
	}
	switch status := node.Text("status"); status {
	case "not_affected", "fixed":
		grounds := []string{status, node.Text("justification"), node.Text("impact_statement")}
		s.waiver = model.Waiver{Status: status, Justification: model.Justification(node.Text("justification"))}
		s.waiver.Reason = "VEX " + strings.Join(slices.DeleteFunc(grounds, func(g string) bool { return g == "" }), ": ")
	case "affected", "under_investigation":
	default:
		return s, fmt.Errorf("unknown status %q; %s", status, suggest(status, []string{"not_affected", "fixed", "affected", "under_investigation"}))
	}

	s.products = readComponents(node.Children("products"))
	if parts := readComponents(node.Children("subcomponents")); parts != nil {
		for i := range s.products {
			s.products[i].parts = parts
		}
	}
	return s, nil
}

func readComponents(nodes []*document.Node) []component {
	var components []component
	for _, node := range nodes {
		c := component{id: cmp.Or(node.Text("identifiers", "purl"), node.Text("@id"), node.Text()), parts: readComponents(node.Children("subcomponents"))}
		c.Release = ReleaseOf(c.id)
		components = append(components, c)
	}
	return components
}

// ReleaseOf reads a package URL. It gives the zero value for anything else.
func ReleaseOf(text string) model.Release {
	purl, err := packageurl.FromString(text)
	if err != nil {
		return model.Release{}
	}
	release := model.Release{Ecosystem: model.Ecosystem(purl.Type), Name: path.Join(purl.Namespace, purl.Name), Version: purl.Version}
	if release.Ecosystem == model.Maven {
		release.Name = purl.Namespace + ":" + purl.Name
	}
	return release
}

func (c *component) is(r model.Release) bool {
	return c.Ecosystem == r.Ecosystem && strings.EqualFold(r.Ecosystem.Normalize(c.Name), r.Name) &&
		(c.Version == "" || sameVersion(c.Version, r.Version))
}

// applyVEX lets the latest statement about each finding decide. Of equally late ones the last read does.
func (p *Policy) applyVEX(result *model.Result) {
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
