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
