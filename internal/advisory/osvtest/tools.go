package osvtest

import (
	"cmp"
	"compress/gzip"
	"encoding/json/v2"
	"fmt"
	"hash/crc32"
	"net/http"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

// ToolFlags give the native tools the server's records, each in its own database's form.
// pip-audit needs none: it asks the API.
func (s *Server) ToolFlags(t testing.TB) []string {
	return []string{"--npm-registry", s.URL + "/npm", "--govulncheck-db", s.URL + "/govulndb", "--cargo-audit-db", s.rustSec().Dir(t)}
}

// npmBulk answers as a registry does: with GitHub's records, and one entry for each range.
func (s *Server) npmBulk(w http.ResponseWriter, r *http.Request) {
	type entry struct {
		ID       uint32 `json:"id"`
		URL      string `json:"url"`
		Title    string `json:"title"`
		Severity string `json:"severity"`
		Range    string `json:"vulnerable_versions"`
	}
	var asked map[string][]string
	body, err := gzip.NewReader(r.Body)
	valid := err == nil && json.UnmarshalRead(body, &asked) == nil
	answer := map[string][]entry{}
	for name := range asked {
		for _, record := range s.matching(packageName{Ecosystem: "npm", Name: name}, "") {
			for _, span := range record.spans(name) {
				if strings.HasPrefix(record.ID, "GHSA-") {
					text := strings.TrimSuffix(">="+span[0]+" <"+span[1], " <")
					answer[name] = append(answer[name], entry{
						crc32.ChecksumIEEE([]byte(record.ID + text)), "https://github.com/advisories/" + record.ID,
						record.Summary, strings.ToLower(cmp.Or(record.Database.Severity, "high")), text,
					})
				}
			}
		}
	}
	reply(w, answer, valid)
}

// spans gives the pairs of first flawed and first fixed version; the second may be empty.
func (s *stored) spans(name string) (spans [][2]string) {
	for _, entry := range s.Affected {
		for _, versions := range entry.Ranges {
			for _, e := range versions.Events {
				switch {
				case entry.Package.Name != name:
				case e.Introduced == "0":
					spans = append(spans, [2]string{"0.0.0-0"})
				case e.Introduced != "":
					spans = append(spans, [2]string{e.Introduced})
				case e.Fixed != "":
					spans[len(spans)-1][1] = e.Fixed
				}
			}
		}
	}
	return spans
}

// ofDatabase gives, by package, the records of an ecosystem whose ids have a prefix.
func (s *Server) ofDatabase(ecosystem model.Ecosystem, prefix string) map[string][]*stored {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := map[string][]*stored{}
	for key, ids := range s.byPackage {
		for _, id := range ids {
			if key.Ecosystem == advisory.OSVName(ecosystem) && strings.HasPrefix(id, prefix) {
				found[key.Name] = append(found[key.Name], s.records[id])
			}
		}
	}
	return found
}

func (s *Server) goDatabase(w http.ResponseWriter, r *http.Request) {
	type module struct {
		Path  string `json:"path"`
		Vulns []stub `json:"vulns"`
	}
	modules, files := []module{}, map[string]any{}
	for name, records := range s.ofDatabase(model.Go, "GO-") {
		m := module{Path: name}
		for _, record := range records {
			m.Vulns, files["ID/"+record.ID] = append(m.Vulns, stub{record.ID, record.Modified}), record
		}
		modules = append(modules, m)
	}
	files["index/modules"], files["index/db"] = modules, stub{Modified: "2024-01-01T00:00:00Z"}
	file, ok := files[r.PathValue("folder")+"/"+strings.TrimSuffix(r.PathValue("file"), ".json.gz")]
	if !ok {
		http.NotFound(w, r)
		return
	}
	packed := gzip.NewWriter(w)
	_, _ = json.MarshalWrite(packed, file), packed.Close()
}

// rustSec is a folder like RustSec's, which lists the sound versions and not the flawed.
func (s *Server) rustSec() testkit.Files {
	files := testkit.Files{}
	for name, records := range s.ofDatabase(model.Cargo, "RUSTSEC-") {
		for _, record := range records {
			aliases, _ := json.Marshal(record.Aliases)
			text := fmt.Sprintf("```toml\n[advisory]\nid = %q\npackage = %q\ndate = \"2024-01-01\"\naliases = %s\n", record.ID, name, aliases)
			if record.Withdrawn != "" {
				text += "withdrawn = \"2024-02-01\"\n"
			}
			spans, patched := record.spans(name), ""
			for i, span := range spans {
				if i+1 < len(spans) {
					patched += fmt.Sprintf(`">= %s, < %s", `, span[1], spans[i+1][0])
				} else if span[1] != "" {
					patched += `">= ` + span[1] + `"`
				}
			}
			if text += "[versions]\npatched = [" + patched + "]\n"; spans[0][0] != "0.0.0-0" {
				text += `unaffected = ["< ` + spans[0][0] + "\"]\n"
			}
			files["crates/"+name+"/"+record.ID+".md"] = text + "```\n\n# " + cmp.Or(record.Summary, record.ID) + "\n\nDetails.\n"
		}
	}
	return files
}
