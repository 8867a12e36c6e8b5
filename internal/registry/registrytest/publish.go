package registrytest

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/registry"
	"github.com/org/agent-audit/internal/version"
)

// The protocols are written out by hand, so that they do not share the client's types or its mistakes.
type (
	object = map[string]any
	files  = map[string]string
)

func (s *Server) publishNPM(releases []Release) {
	name, versions, latest := releases[0].Name, object{}, releases[0].Version
	for _, r := range releases {
		manifest := object{"name": name, "version": r.Version}
		if r.Dependencies != nil {
			manifest["dependencies"] = r.Dependencies
		}
		if r.Peers != nil {
			manifest["peerDependencies"] = r.Peers
		}
		if r.Runtime != "" {
			manifest["engines"] = object{"node": r.Runtime}
		}
		path := fmt.Sprintf("/npm/%s/-/%s-%s.tgz", name, name[strings.Index(name, "/")+1:], r.Version)
		s.files[path] = r.tarball("package/", files{"package.json": string(toJSON(manifest))})
		sum := sha512.Sum512(s.files[path])
		manifest["dist"] = object{"tarball": s.URL + path, "integrity": "sha512-" + base64.StdEncoding.EncodeToString(sum[:])}
		if r.Deprecated != "" {
			manifest["deprecated"] = r.Deprecated
		}
		if versions[r.Version] = manifest; version.Stable(model.NPM, r.Version) {
			latest = r.Version
		}
	}
	s.files["/npm/"+name] = toJSON(object{"name": name, "dist-tags": object{"latest": latest}, "versions": versions})
}

func (s *Server) publishPython(releases []Release) {
	name := model.PyPI.Normalize(releases[0].Name)
	var list []object
	page := "<!DOCTYPE html><html><body>\n"
	for _, r := range releases {
		metadata := fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\n", name, r.Version) + r.each("Requires-Dist: %s %s\n")
		stem := strings.ReplaceAll(name, "-", "_") + "-" + r.Version
		wheel := stem + "-py3-none-any.whl"
		s.files["/pypi/files/"+wheel+".metadata"] = []byte(metadata)
		s.files["/pypi/files/"+wheel] = r.zip("", files{
			stem + ".dist-info/METADATA": metadata, stem + ".dist-info/RECORD": "",
			stem + ".dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		})
		if r.SourceOnly {
			wheel = stem + ".zip"
			s.files["/pypi/files/"+wheel] = r.zip(stem+"/", files{"PKG-INFO": "Metadata-Version: 1.1\n"})
		}
		sum := fmt.Sprintf("%x", sha256.Sum256(s.files["/pypi/files/"+wheel]))
		file := object{"filename": wheel, "url": "../../files/" + wheel, "hashes": object{"sha256": sum}, "yanked": r.Yanked, "core-metadata": true}
		page += fmt.Sprintf(`<a href="../../files/%s#sha256=%s"`, wheel, sum)
		if r.Runtime != "" {
			file["requires-python"] = r.Runtime
			page += ` data-requires-python="` + html.EscapeString(r.Runtime) + `"`
		}
		if r.Yanked {
			page += ` data-yanked=""`
		}
		list, page = append(list, file), page+">"+wheel+"</a>\n"
	}
	s.files["/pypi/simple/"+name+"/"] = toJSON(object{"meta": object{"api-version": "1.0"}, "name": name, "files": list})
	s.files["/pypi/simple/"+name+"/index.html"] = []byte(page + "</body></html>")
}

func (s *Server) publishGo(releases []Release) {
	name := releases[0].Name
	escaped, _ := module.EscapePath(name)
	var list, retractions string
	for i, r := range releases {
		mod := fmt.Sprintf("module %s\n\ngo %s\n", name, cmp.Or(r.Runtime, "1.21")) + r.each("require %s %s\n")
		if r.Deprecated != "" {
			mod = "// Deprecated: " + r.Deprecated + "\n" + mod
		}
		if r.Yanked {
			retractions += "retract " + r.Version + "\n"
		}
		if i == len(releases)-1 {
			mod += retractions
		}
		if !module.IsPseudoVersion(r.Version) {
			list += r.Version + "\n"
		}
		path := "/go/" + escaped + "/@v/" + r.Version
		s.files[path+".mod"] = []byte(cmp.Or(r.Files["go.mod"], mod))
		s.files[path+".zip"] = r.zip(name+"@"+r.Version+"/", files{"go.mod": mod})
		s.files[path+".info"] = toJSON(object{"Version": r.Version})
		s.files["/go/"+escaped+"/@latest"] = s.files[path+".info"]
	}
	s.files["/go/"+escaped+"/@v/list"] = []byte(list)
}

func (s *Server) publishCargo(releases []Release) {
	name := releases[0].Name
	index := "/cargo/" + strings.ToLower(registry.CratePrefix(name)+"/"+name)
	for _, r := range releases {
		manifest := fmt.Sprintf("[package]\nname = %q\nversion = %q\n[dependencies]\n", name, r.Version) + r.each("%s = %q\n")
		crate := r.tarball(name+"-"+r.Version+"/", files{"Cargo.toml": manifest, "src/lib.rs": ""})
		s.files["/crates/"+name+"/"+r.Version+"/download"] = crate
		dependencies := []object{}
		for dependency, requirement := range r.Dependencies {
			dependencies = append(dependencies, object{
				"name": dependency, "req": requirement, "features": []string{}, "optional": false, "default_features": true, "kind": "normal",
			})
		}
		line := object{
			"name": name, "vers": r.Version, "deps": dependencies, "features": object{}, "yanked": r.Yanked,
			"cksum": fmt.Sprintf("%x", sha256.Sum256(crate)),
		}
		if r.Runtime != "" {
			line["rust_version"] = r.Runtime
		}
		s.files[index] = slices.Concat(s.files[index], toJSON(line), []byte("\n"))
	}
}

// publishMaven serves Files["pom.xml"], if there is one, as the POM.
func (s *Server) publishMaven(releases []Release) {
	coordinates := func(name, number string) string {
		group, artifact, _ := strings.Cut(name, ":")
		return fmt.Sprintf("<groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version>", group, artifact, number)
	}
	group, artifact, _ := strings.Cut(releases[0].Name, ":")
	folder, list := "/maven/"+strings.ReplaceAll(group, ".", "/")+"/"+artifact+"/", ""
	for _, r := range releases {
		var pom strings.Builder
		pom.WriteString("<project><modelVersion>4.0.0</modelVersion>" + coordinates(r.Name, r.Version) + "<dependencies>")
		for _, name := range slices.Sorted(maps.Keys(r.Dependencies)) {
			pom.WriteString("<dependency>" + coordinates(name, r.Dependencies[name]) + "</dependency>")
		}
		path := folder + r.Version + "/" + artifact + "-" + r.Version
		s.files[path+".pom"] = []byte(cmp.Or(r.Files["pom.xml"], pom.String()+"</dependencies></project>"))
		s.files[path+"-sources.jar"] = r.zip("", files{})
		list += "<version>" + r.Version + "</version>"
	}
	s.files[folder+"maven-metadata.xml"] = []byte("<metadata><versioning><versions>" + list + "</versions></versioning></metadata>")
}

// each formats the name and range of every dependency.
func (r Release) each(format string) (text string) {
	for _, name := range slices.Sorted(maps.Keys(r.Dependencies)) {
		text += fmt.Sprintf(format, name, r.Dependencies[name])
	}
	return text
}

// What follows writes to memory, which cannot fail.

func toJSON(value object) []byte {
	data, _ := json.Marshal(value)
	return data
}

func (r Release) tarball(prefix string, content files) []byte {
	maps.Copy(content, r.Files)
	var data bytes.Buffer
	stream := gzip.NewWriter(&data)
	archive := tar.NewWriter(stream)
	for _, name := range slices.Sorted(maps.Keys(content)) {
		_ = archive.WriteHeader(&tar.Header{Name: prefix + name, Mode: 0o644, Size: int64(len(content[name]))})
		_, _ = archive.Write([]byte(content[name]))
	}
	_, _ = archive.Close(), stream.Close()
	return data.Bytes()
}

func (r Release) zip(prefix string, content files) []byte {
	maps.Copy(content, r.Files)
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, name := range slices.Sorted(maps.Keys(content)) {
		file, _ := archive.Create(prefix + name)
		_, _ = file.Write([]byte(content[name]))
	}
	_ = archive.Close()
	return data.Bytes()
}
