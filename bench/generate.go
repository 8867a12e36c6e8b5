package main

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/org/agent-audit/internal/advisory/osvtest"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// padExport fills an export up with renamed copies of its malware records, the kind that most of npm's real export is.
func padExport(from, to string, records int) {
	type record struct {
		ID       string `json:"id"`
		Affected []struct {
			Package struct {
				Name string `json:"name"`
			} `json:"package"`
		} `json:"affected"`
		text []byte
	}
	source := must(zip.OpenReader(from))
	defer source.Close()
	check(os.MkdirAll(filepath.Dir(to), 0o755))
	file := must(os.Create(to))
	defer file.Close()
	archive := zip.NewWriter(file)
	packer := must(flate.NewWriter(nil, flate.BestSpeed))
	archive.RegisterCompressor(zip.Deflate, func(out io.Writer) (io.WriteCloser, error) {
		packer.Reset(out)
		return packer, nil
	})
	var malware []record
	for _, entry := range source.File {
		check(archive.Copy(entry))
		if strings.HasPrefix(entry.Name, "MAL-") {
			text := must(fs.ReadFile(source, entry.Name))
			if r := decode[record](text); !bytes.Contains(text, []byte(`"withdrawn"`)) {
				r.text = text
				malware = append(malware, r)
			}
		}
	}
	expect(len(malware) > 0, "%s has no malware record to copy", from)
	random := seeded()
	for i := len(source.File); i < records; i++ {
		original, id := malware[random.IntN(len(malware))], fmt.Sprint("MAL-2099-", i)
		name := `"name":"` + original.Affected[0].Package.Name
		text := bytes.ReplaceAll(original.text, []byte(original.ID), []byte(id))
		expect(bytes.Contains(text, []byte(name)), "the package of %s cannot be renamed", original.ID)
		text = bytes.ReplaceAll(text, []byte(name+`"`), fmt.Appendf(nil, `%s-%08x"`, name, random.Uint32()))
		must(must(archive.Create(id + ".json")).Write(text))
	}
	check(archive.Close())
}

const lastSource = "src/zz/last.js"

// sourceTree is the small project with JavaScript files of about 7 kB each.
func (b *bench) sourceTree(count int) string {
	const function = `
/**
 * Looks up record %[1]d and answers with the fields that the caller may see.
 */
exports.handle%[1]d = async (request, response, next) => {
  const { id, page = 1 } = request.query; // both are optional
  const rows = await store.find({ owner: id, kind: 'kind-%[1]d' }).limit(%[2]d);
  if (!/^[a-z0-9]+$/i.test(id) || rows.length / page > %[2]d) {
    return next(new Error(` + "`no record ${id} on page ${page}`" + `));
  }
  response.render("records/list", { title: 'Records', rows: rows.map((row) => row.fields) });
};
`
	dir, random := b.alone(smallProject+"/package-lock.json"), seeded()
	modules := []string{"express", "mongoose", "passport", "node:path", "node:fs", "./store", "../shared/format"}
	for i := range count - 1 {
		var text strings.Builder
		for n := range 4 {
			fmt.Fprintf(&text, "const module%d = require('%s');\n", n, modules[random.IntN(len(modules))])
		}
		for range 1 + random.IntN(26) {
			fmt.Fprintf(&text, function, random.IntN(100_000), random.IntN(100))
		}
		testkit.Files{fmt.Sprintf("src/part%d/file%d.js", i/25, i): text.String()}.Write(b, dir)
	}
	testkit.Files{lastSource: "const axios = require('axios');\n"}.Write(b, dir)
	return dir
}

// generatedAdvisories has one record for each of the packages flawed-0, flawed-1 and so on.
func (b *bench) generatedAdvisories(count int) string {
	records := make([]osvtest.Record, count)
	for i := range records {
		records[i] = osvtest.Record{
			Ecosystem: model.NPM, Name: fmt.Sprint("flawed-", i), ID: fmt.Sprint("BENCH-", i), Fixed: "1.5.0", Severity: "HIGH", Summary: "A generated flaw",
		}
	}
	return osvtest.Dir(b, records...)
}

// npmPackage is a package.json, or an entry of a package-lock.json.
type npmPackage struct {
	Version      string            `json:"version"`
	Dependencies map[string]string `json:"dependencies,omitempty"`
}

type npmLock struct {
	Version  int                   `json:"lockfileVersion"`
	Packages map[string]npmPackage `json:"packages"`
}

// generatedProjects are npm projects in which one package in 20 is direct and each other has two dependents.
func (b *bench) generatedProjects(lockfiles, packages, flawed int) string {
	files, random := testkit.Files{}, seeded()
	for project := range lockfiles {
		root := npmPackage{Version: "1.0.0", Dependencies: map[string]string{}}
		lock := npmLock{3, map[string]npmPackage{"": root}}
		var earlier []npmPackage
		for i, number := range random.Perm(packages) {
			name := fmt.Sprint("sound-", number)
			if number < flawed {
				name = fmt.Sprint("flawed-", number)
			}
			if i <= packages/20 {
				root.Dependencies[name] = "^1.0.0"
			} else {
				earlier[random.IntN(i)].Dependencies[name], earlier[random.IntN(i)].Dependencies[name] = "^1.0.0", "^1.0.0"
			}
			p := npmPackage{Version: fmt.Sprint("1.0.", project), Dependencies: map[string]string{}}
			lock.Packages["node_modules/"+name], earlier = p, append(earlier, p)
		}
		folder := fmt.Sprintf("app%d/", project)
		files[folder+"package.json"], files[folder+"package-lock.json"] = indented(root), indented(lock)
	}
	return files.Dir(b)
}

func indented(value any) string {
	return string(must(json.Marshal(value, json.Deterministic(true), jsontext.WithIndent("  "))))
}
