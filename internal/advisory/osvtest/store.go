package osvtest

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json/v2"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
	"github.com/org/agent-audit/internal/version"
)

// stored is a record that the server holds.
type stored struct {
	document
	text []byte
}

// Add stores records given as JSON. Each replaces any record with its id.
func (s *Server) Add(t testing.TB, records ...string) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, text := range records {
		record := &stored{text: []byte(text)}
		testkit.Must(t, json.Unmarshal(record.text, &record.document))
		s.records[record.ID] = record
		for _, entry := range record.Affected {
			key := keyOf(entry.Package)
			if at, found := slices.BinarySearch(s.byPackage[key], record.ID); !found {
				s.byPackage[key] = slices.Insert(s.byPackage[key], at, record.ID)
			}
		}
	}
}

// readFolder gives the text of each *.json below dir, also those in zip files.
func readFolder(t testing.TB, dir string) (records []string) {
	t.Helper()
	var walk func(fs.FS)
	walk = func(fsys fs.FS) {
		testkit.Must(t, fs.WalkDir(fsys, ".", func(name string, _ fs.DirEntry, err error) error {
			switch path.Ext(name) {
			case ".json":
				text, err := fs.ReadFile(fsys, name)
				records = append(records, string(text))
				return err
			case ".zip":
				archive, err := zip.OpenReader(filepath.Join(dir, name))
				if err != nil {
					return err
				}
				walk(archive)
				return archive.Close()
			}
			return err
		}))
	}
	walk(os.DirFS(dir))
	return records
}

func ecosystemNamed(name string) model.Ecosystem {
	for _, ecosystem := range model.Ecosystems {
		if advisory.OSVName(ecosystem) == name {
			return ecosystem
		}
	}
	return ""
}

func keyOf(p packageName) packageName {
	return packageName{Ecosystem: p.Ecosystem, Name: ecosystemNamed(p.Ecosystem).Normalize(p.Name)}
}

// matching gives the live records that affect a version, or any version if it is empty, by id.
// It follows the schema's algorithm to the letter and shares no code with the matcher under test.
func (s *Server) matching(p packageName, v string) []*stored {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := keyOf(p)
	var found []*stored
	for _, id := range s.byPackage[key] {
		record := s.records[id]
		if record.Withdrawn == "" && slices.ContainsFunc(record.Affected, func(entry affected) bool {
			return keyOf(entry.Package) == key && (v == "" || entry.covers(v))
		}) {
			found = append(found, record)
		}
	}
	return found
}

func (a affected) covers(v string) bool {
	ecosystem := ecosystemNamed(a.Package.Ecosystem)
	return slices.ContainsFunc(a.Ranges, func(r versionRange) bool { return r.covers(ecosystem, v) }) ||
		slices.ContainsFunc(a.Versions, func(listed string) bool { return version.Compare(ecosystem, listed, v) == 0 })
}

func (r versionRange) covers(order model.Ecosystem, v string) bool {
	if r.Type == "GIT" {
		return false
	}
	if r.Type == "SEMVER" && (order == model.PyPI || order == model.Maven) {
		order = model.NPM
	}
	compare := func(e event, v string) int {
		if e.Introduced == "0" {
			return -1
		}
		return version.Compare(order, cmp.Or(e.Introduced, e.Fixed, e.LastAffected, e.Limit), v)
	}
	events := slices.SortedStableFunc(slices.Values(r.Events), func(a, b event) int {
		if b.Introduced == "0" {
			return 1
		}
		return compare(a, cmp.Or(b.Introduced, b.Fixed, b.LastAffected, b.Limit))
	})
	var vulnerable, limited, belowLimit bool
	for _, e := range events {
		switch order := compare(e, v); {
		case e.Limit != "":
			limited, belowLimit = true, belowLimit || e.Limit == "*" || order > 0
		case e.Introduced != "" && order <= 0:
			vulnerable = true
		case e.Fixed != "" && order <= 0, e.LastAffected != "" && order < 0:
			vulnerable = false
		}
	}
	return vulnerable && (!limited || belowLimit)
}

// Archive gives an ecosystem's all.zip, which has the withdrawn records too.
func (s *Server) Archive(ecosystem model.Ecosystem) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	for _, id := range slices.Sorted(maps.Keys(s.records)) {
		record := s.records[id]
		if slices.ContainsFunc(record.Affected, func(a affected) bool { return a.Package.Ecosystem == advisory.OSVName(ecosystem) }) {
			// Writing to memory does not fail.
			file, _ := archive.Create(id + ".json")
			_, _ = file.Write(record.text)
		}
	}
	_ = archive.Close()
	return buffer.Bytes()
}
