package lockfiles

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
)

// readPipfileLock reads Pipenv's lockfile, which has a section for each category and no edges.
func readPipfileLock(f *file) error {
	project := f.readPipfile(f.beside("Pipfile"))
	f.cover(project.path)
	root, err := document.JSON(f.text)
	if err != nil {
		return err
	}
	if root.Get("default") == nil && root.Get("develop") == nil {
		return errors.New(`has no "default" section; regenerate it`)
	}
	indexes := map[string]string{}
	for _, index := range root.Children("_meta", "sources") {
		indexes[index.Text("name")] = index.Text("url")
	}
	lock := newPyLock(f)
	for _, section := range root.Children() {
		if section.Key == "_meta" {
			continue
		}
		for _, entry := range section.Children() {
			r := pipenvRequest(entry)
			lock.add(model.Package{
				Name: r.Name, Version: r.pin(), Source: r.Source, Scope: scopeOf(isDevGroup(section.Key)), Line: entry.Line("version"),
				Marker: r.Marker, Hash: strings.Join(entry.Texts("hashes"), " "), URL: cmp.Or(r.location, indexes[entry.Text("index")]),
			})
		}
	}
	f.lacks(project.path, lock.declareAll(project.requests))
	lock.finish(model.ManagerPipenv)
	return nil
}

// readPipfile gives an empty project when the file is absent.
func (s *scan) readPipfile(name string) *pyProject {
	root := s.companion(name, document.TOML)
	p := &pyProject{scan: s, path: name, root: root, manager: model.ManagerPipenv}
	if python := root.Text("requires", "python_version"); python != "" {
		p.runtime = "==" + python + ".*"
	}
	for _, section := range root.Children() {
		if !slices.Contains([]string{"source", "requires", "scripts", "pipenv", "pipfile"}, section.Key) {
			for _, entry := range section.Children() {
				p.add(pipenvRequest(entry), entry.Line(), section.Key, isDevGroup(section.Key))
			}
		}
	}
	return p
}

func pipenvRequest(entry *document.Node) pyRequest {
	// The key may carry extras.
	r, _ := parsePyRequest(entry.Key)
	r.Features = append(r.Features, entry.Texts("extras")...)
	if spec := cmp.Or(entry.Text(), entry.Text("version")); strings.Contains(spec, "://") {
		r.locate(spec)
	} else {
		r.Range = poetryRange(spec)
	}
	r.locateBy(entry)
	var conditions []string
	for _, field := range entry.Children() {
		if field.Key == "markers" {
			conditions = append(conditions, field.Text())
		} else if family, _, _ := strings.Cut(field.Key, "_"); slices.Contains([]string{"os", "sys", "platform", "python", "implementation"}, family) {
			conditions = append(conditions, field.Key+" "+field.Text())
		}
	}
	r.Marker = strings.Join(conditions, " and ")
	return r
}
