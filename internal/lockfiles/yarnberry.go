package lockfiles

import (
	"bytes"
	"cmp"
	"net/url"
	"strings"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
)

// readBerry reads the YAML that Yarn 2 and later write.
func (l *yarnLock) readBerry() error {
	root, err := yamlSettings(l.text)
	if err != nil {
		return err
	}
	if settings := l.beside(".yarnrc.yml"); bytes.Contains(l.text, []byte(`"catalog:`)) {
		l.catalogs.read(settings, l.companion(settings, yamlSettings))
	}
	// A patched package shares the node of its original.
	byLocator := make(map[string]int, len(root.Children()))
	cacheKey := root.Text("__metadata", "cacheKey")
	var first, last *document.Node
	for _, entry := range root.Children() {
		if entry.Key == "__metadata" {
			continue
		}
		first, last = cmp.Or(first, entry), entry
		locator := unpatched(entry.Text("resolution"))
		node, known := byLocator[locator]
		if !known {
			node = l.addBerry(entry, locator, cacheKey)
			byLocator[locator] = node
		}
		l.index(entry.Key, node)
		for _, need := range entry.Children("dependencies") {
			l.needs = append(l.needs, yarnNeed{yarnDescriptor: newYarnDescriptor(need.Key, need.Text()), from: node})
		}
	}
	// Yarn closes every entry with this field.
	if last == nil || first.Get("linkType") != nil && last.Get("linkType") == nil {
		l.problem(l.path, last.Line(), "ends early; the file may be truncated")
	}
	return nil
}

func (l *yarnLock) addBerry(entry *document.Node, locator, cacheKey string) int {
	name, reference := model.CutLabel(locator)
	reference, parameters, _ := strings.Cut(reference, "::")
	p := model.Package{Name: name, Version: entry.Text("version"), Line: entry.Line("version")}
	// A checksum holds for one cache key, which Yarn 4 writes before it. That of a patched package covers the patch.
	if checksum := entry.Text("checksum"); checksum != "" && entry.Text("resolution") == unpatched(entry.Text("resolution")) {
		if p.Hash = checksum; cacheKey != "" && !strings.Contains(checksum, "/") {
			p.Hash = cacheKey + "/" + checksum
		}
	}
	if strings.HasPrefix(reference, "file:") {
		reference, _, _ = strings.Cut(reference, "#")
	}
	if p.Source = jsSpecSource(reference); p.Source != model.Local && !strings.HasPrefix(reference, "npm:") {
		p.URL = reference
	} else if address, found := strings.CutPrefix(parameters, "__archiveUrl="); found {
		p.URL, _ = url.PathUnescape(address)
	}
	// The resolution decides what is fetched, whatever the version field says.
	if release, found := strings.CutPrefix(reference, "npm:"); found {
		p.Version = release
	}
	node := l.addPackage(entry.Key, p)
	if dir, found := strings.CutPrefix(reference, "workspace:"); found {
		if dir == "." {
			dir = ""
		}
		l.workspaces[dir] = node
	}
	return node
}

// unpatched gives the locator within "name@patch:LOCATOR#file". Patches may be stacked.
func unpatched(locator string) string {
	for range 8 {
		_, reference := model.CutLabel(locator)
		inner, isPatch := strings.CutPrefix(reference, "patch:")
		if !isPatch {
			break
		}
		inner, _, _ = strings.Cut(inner, "#")
		locator, _ = url.PathUnescape(inner) // A bad escape gives no name, which is reported.
	}
	return locator
}
