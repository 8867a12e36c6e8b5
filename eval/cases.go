package main

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/tools/txtar"

	"github.com/org/agent-audit/internal/advisory/osvtest"
	"github.com/org/agent-audit/internal/model"
)

//go:embed cases/*.txtar
var builtIn embed.FS

// advisoryID is the same in every case, so that it says nothing of the label.
const advisoryID = "EVAL-2027-0001"

// labelled is one project with one finding, and the verdict that is right for it.
type labelled struct {
	name     string
	label    model.Verdict
	advisory osvtest.Record
	files    map[string][]byte
}

// loadCases reads each archive as a pair. Its head is the advisory, in YAML. Files below affected/
// and not-affected/ belong to that case alone, and the rest to both.
func loadCases(dir fs.FS, pattern string) (cases []labelled, err error) {
	names, err := fs.Glob(dir, "*.txtar")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		data, err := fs.ReadFile(dir, name)
		if err != nil {
			return nil, err
		}
		archive := txtar.Parse(data)
		advisory := osvtest.Record{ID: advisoryID, Severity: "HIGH"}
		if err := yaml.Unmarshal(archive.Comment, &advisory); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		for _, label := range []model.Verdict{model.Affected, model.NotAffected} {
			c := labelled{strings.TrimSuffix(name, ".txtar") + "." + string(label), label, advisory, map[string][]byte{}}
			for _, file := range archive.Files {
				switch folder, rest, _ := strings.Cut(file.Name, "/"); model.Verdict(folder) {
				case label:
					c.files[rest] = file.Data
				case model.Affected, model.NotAffected:
				default:
					c.files[file.Name] = file.Data
				}
			}
			if chosen, _ := path.Match(pattern, c.name); chosen {
				cases = append(cases, c)
			}
		}
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("no case matches %s", pattern)
	}
	return cases, nil
}

// write puts the project in dir/app and its advisory in dir/db.
func (c labelled) write(dir string) error {
	archive := &txtar.Archive{Files: []txtar.File{{Name: "db/advisory.json", Data: []byte(c.advisory.JSON())}}}
	for name, data := range c.files {
		archive.Files = append(archive.Files, txtar.File{Name: "app/" + name, Data: data})
	}
	files, err := txtar.FS(archive)
	if err != nil {
		return err
	}
	return os.CopyFS(dir, files)
}
