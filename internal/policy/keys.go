package policy

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v4"

	"github.com/org/agent-audit/internal/model"
)

func (p *Policy) parse(from *origin, text []byte) error {
	root, err := ParseYAML(text)
	if err != nil || root == nil {
		return err
	}
	return p.keys(from).read(root)
}

// keys is the format of a policy file. A value replaces that of the layer beneath; a list, scopes aside, adds to it.
func (p *Policy) keys(from *origin) keys {
	globs := func(list *[]glob) reader {
		return each(text(func(pattern string) error {
			*list = append(*list, glob{pattern, from.prefix})
			return checkGlob(pattern)
		}))
	}
	return keys{
		"fail-on":           choice(Thresholds, func(s string) { p.FailOn = s }),
		"scopes":            p.readScopes,
		"only-fixable":      boolean(&p.onlyFixable),
		"unrated":           choice([]model.Severity{model.Critical, model.High, model.Medium, model.Low}, func(s model.Severity) { p.unrated = s }),
		"known-exploited":   choice([]string{"critical", "as-rated"}, func(s string) { p.exploitedAsRated = s == "as-rated" }),
		"block-notices":     boolean(&p.blockNotices),
		"block-not-called":  boolean(&p.blockNotCalled),
		"pass-not-affected": boolean(&p.PassNotAffected),
		"exclude":           globs(&p.exclude),
		"examples":          globs(&p.examples),
		"not-examples":      globs(&p.notExamples),
		"private-packages":  each(text(p.addPrivate)),
		"deny":              each(func(node *yaml.Node) error { return p.readDenial(from, node) }),
		"ignore":            each(func(node *yaml.Node) error { return p.readIgnore(from, node) }),
		"reviewers":         each(text(func(pattern string) error { return p.addReviewers(from, pattern) })),
		"vex":               each(text(func(name string) error { return p.readVEX(from, name) })),
		"vex-products":      each(text(func(product string) error { p.products = append(p.products, product); return nil })),
	}
}

func (p *Policy) readScopes(node *yaml.Node) error {
	p.scopes = nil
	err := each(choice([]model.Scope{model.Prod, model.Dev, model.Example}, func(s model.Scope) { p.scopes = append(p.scopes, s) }))(node)
	if err == nil && p.scopes == nil {
		return errors.New("name at least one scope; to block nothing, set fail-on: none")
	}
	return err
}

func (s *Selector) keys() keys {
	return keys{
		"package": text(func(name string) error {
			if s.Package = name; strings.LastIndexByte(name, '@') > 0 || strings.ContainsAny(name, "=<> ") {
				return fmt.Errorf("%q is not a package's name; a version goes under the key version", name)
			}
			return checkGlob(name)
		}),
		"version": text(func(version string) error {
			if s.Version = version; strings.ContainsAny(version, "<>=^~*|, ") {
				return fmt.Errorf("%q is a range; give one exact version", version)
			}
			return nil
		}),
		"ecosystem": choice(model.Ecosystems, func(e model.Ecosystem) { s.Ecosystem = e }),
	}
}

func (d *denial) keys() keys {
	k := d.Selector.keys()
	k["reason"] = text(func(reason string) error { d.reason = reason; return nil })
	return k
}

func (p *Policy) readDenial(from *origin, node *yaml.Node) error {
	d := denial{from: from, line: node.Line}
	err := d.keys().read(node, "package", "reason")
	p.denials = append(p.denials, d)
	return err
}

func (i *Ignore) keys() keys {
	k := i.Selector.keys()
	k["id"] = text(func(id string) error {
		if i.ID = id; strings.ContainsAny(id, "*, \n") {
			return fmt.Errorf("%q is not an id; give one, such as CVE-2022-24999, in each entry", id)
		}
		return nil
	})
	k["path"] = text(func(pattern string) error { i.Path = pattern; return checkGlob(pattern) })
	k["reason"] = text(func(reason string) error { i.Reason = reason; return nil })
	k["expires"] = text(func(date string) error {
		if _, err := time.Parse(time.DateOnly, date); err != nil {
			return fmt.Errorf("%q is not a date; write year-month-day, as in 2027-06-01", date)
		}
		i.Expires = date
		return nil
	})
	return k
}

func (p *Policy) readIgnore(from *origin, node *yaml.Node) error {
	ignore := Ignore{from: from, line: node.Line}
	if err := ignore.keys().read(node, "id", "reason"); err != nil {
		return err
	}
	if strings.EqualFold(ignore.ID, AllFlaws) && ignore.Package == "" {
		return errors.New("id: all needs a package; to leave out a folder, use exclude")
	}
	p.ignores = append(p.ignores, ignore)
	return nil
}

func (p *Policy) readVEX(from *origin, name string) error {
	file := path.Join(from.folder, name)
	if !fs.ValidPath(file) || strings.Contains(name, "://") {
		return fmt.Errorf("%q is not a file beside or below the policy; copy the document there", name)
	}
	return p.read(p.locate(*from, file), maxVEXSize, p.parseVEX)
}

// addReviewers reads no file, since an audit needs none of them.
func (p *Policy) addReviewers(from *origin, pattern string) error {
	p.Reviewers = append(p.Reviewers, model.FileGlob{Tree: from.tree, Pattern: path.Join(".", from.folder, pattern)})
	return checkGlob(pattern)
}

func checkGlob(pattern string) error {
	switch {
	case strings.HasPrefix(pattern, "!"):
		return fmt.Errorf("%q: a glob cannot be negated", pattern)
	case slices.Contains(strings.Split(pattern, "/"), ".."):
		return fmt.Errorf("%q leads out of the policy's folder", pattern)
	case !doublestar.ValidatePattern(pattern):
		return fmt.Errorf("%q is not a valid glob", pattern)
	}
	return nil
}
