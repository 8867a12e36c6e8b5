package registry

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"errors"
	"html"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/lazy"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/version"
)

// pythonFile is a download on a project's page of the simple API.
type pythonFile struct {
	Name        string         `json:"filename"`
	URL         string         `json:"url"`
	Python      string         `json:"requires-python"`
	Yanked      jsontext.Value `json:"yanked"`
	Metadata    jsontext.Value `json:"core-metadata"`
	OldMetadata jsontext.Value `json:"dist-info-metadata"`

	version string
}

func (c *Client) listPython(ctx context.Context, p *Package) error {
	return c.get(ctx, request{
		ecosystem: model.PyPI, from: p.from, url: p.from.url + "/" + p.Name + "/", maxAge: listMaxAge,
		accept: "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html; q=0.2, text/html; q=0.1",
	}, func(body []byte, at *url.URL) error {
		var page struct {
			Files []pythonFile `json:"files"`
		}
		if !bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) {
			page.Files = pythonLinks(body)
		} else if document.Decode(body, &page) != nil {
			return errors.New("it is not a page of a Python index")
		}
		if p.Versions = pythonVersions(p.Name, page.Files, at); p.Versions == nil {
			return ErrNotFound
		}
		return nil
	})
}

// pythonVersions describes each version by its best file.
func pythonVersions(name string, files []pythonFile, page *url.URL) []Version {
	best := map[string]pythonFile{}
	for _, file := range files {
		file.version = versionOfFile(name, file.Name)
		if other, ok := best[file.version]; file.version != "" && (!ok || file.rank() < other.rank()) {
			best[file.version] = file
		}
	}
	files = files[:0]
	for _, file := range best {
		files = append(files, file)
	}
	// One version may be spelled 1.0 in one file and 1.0.0 in another.
	order := func(a, b pythonFile) int { return version.Compare(model.PyPI, a.version, b.version) }
	slices.SortFunc(files, func(a, b pythonFile) int { return cmp.Or(order(a, b), a.rank()-b.rank(), cmp.Compare(a.Name, b.Name)) })
	var versions []Version
	for _, file := range slices.CompactFunc(files, func(a, b pythonFile) bool { return order(a, b) == 0 }) {
		v := Version{Version: file.version, Yanked: isSet(file.Yanked), Runtime: file.Python, hasMetadata: isSet(file.Metadata) || isSet(file.OldMetadata)}
		if address, err := page.Parse(file.URL); err == nil {
			address.Fragment = ""
			v.archive = address.String()
		}
		versions = append(versions, v)
	}
	return versions
}

// rank is lowest for the file that says most about a version at the least cost.
func (f pythonFile) rank() int {
	rank := slices.IndexFunc([]string{"py3-none-any.whl", "x86_64.whl", ".whl", ".tar.gz", ""}, func(end string) bool { return strings.HasSuffix(f.Name, end) })
	if isSet(f.Yanked) {
		rank += 10
	}
	return rank
}

// versionOfFile gives the version of a wheel or source archive, or "" for any other file.
func versionOfFile(name, file string) string {
	for _, extension := range []string{".whl", ".tar.gz", ".zip", ".tgz", ".tar.bz2"} {
		stem, ok := strings.CutSuffix(file, extension)
		for at := 0; ok && at < min(len(stem)-1, 2*len(name)+1); at++ {
			if stem[at] != '-' || model.PyPI.Normalize(stem[:at]) != name {
				continue
			}
			number := strings.TrimPrefix(stem[at+1:], "v")
			if extension == ".whl" {
				number, _, _ = strings.Cut(number, "-")
			}
			// Old built archives end in their platform, such as 1.0.linux-x86_64.
			if strings.IndexAny(number, "0123456789") == 0 && !slices.ContainsFunc([]string{"linux", "macosx", "win"}, func(platform string) bool { return strings.Contains(number, "."+platform) }) {
				return number
			}
		}
	}
	return ""
}

var (
	linkTag       = lazy.Regexp(`<[aA]\s(?:[^>"']|"[^"]*"|'[^']*')*>`)
	linkAttribute = lazy.Regexp(`([\w-]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+)))?`)
)

// pythonLinks reads the HTML form of a page, which many mirrors still give.
func pythonLinks(page []byte) []pythonFile {
	var files []pythonFile
	for _, link := range linkTag().FindAllString(string(page), -1) {
		var file pythonFile
		for _, match := range linkAttribute().FindAllStringSubmatch(link, -1) {
			switch value := html.UnescapeString(match[2] + match[3] + match[4]); strings.ToLower(match[1]) {
			case "href":
				if address, err := url.Parse(value); err == nil {
					file.URL, file.Name = value, path.Base(address.Path)
				}
			case "data-requires-python":
				file.Python = value
			case "data-yanked":
				file.Yanked = jsontext.Value("true")
			case "data-core-metadata", "data-dist-info-metadata":
				file.Metadata = jsontext.Value("true")
			}
		}
		files = append(files, file)
	}
	return files
}
