package lockfiles

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/version"
)

// pyRequest is a Python requirement.
type pyRequest struct {
	model.Request
	// location is the address or path of a requirement that no index serves.
	location string
	// locked is the version that a lockfile chose for it, where the lockfile says.
	locked string
}

// parsePyRequest reads a PEP 508 requirement, or a bare address or path as pip accepts it.
func parsePyRequest(text string) (r pyRequest, ok bool) {
	text, marker, _ := strings.Cut(text, ";")
	text, r.Marker = strings.TrimSpace(text), strings.TrimSpace(marker)
	rest := strings.TrimLeftFunc(text, isPyNameRune)
	name := text[:len(text)-len(rest)]
	if strings.HasPrefix(text, ".") || rest != "" && strings.ContainsAny(rest[:1], `/\:+$`) || rest == "" && isPyArchive(text) {
		r.locate(text)
		r.Name = pyLocationName(text, r.Source)
		return r, r.Source != model.Local || !strings.Contains(text, ": ")
	}
	r.Name = model.PyPI.Normalize(name)
	if rest = strings.TrimSpace(rest); strings.HasPrefix(rest, "[") {
		extras, after, closed := strings.Cut(rest[1:], "]")
		if !closed {
			return r, false
		}
		r.Features = strings.FieldsFunc(extras, func(c rune) bool { return !isPyNameRune(c) })
		rest = strings.TrimSpace(after)
	}
	if r.Name == "" || name[0] == '-' {
		return r, false
	}
	if location, found := strings.CutPrefix(rest, "@"); found {
		r.locate(strings.TrimSpace(location))
		return r, r.location != ""
	}
	r.Range = strings.Join(strings.Fields(strings.Trim(rest, "()")), "")
	return r, r.Range == "" || isPyRange(r.Range)
}

func isPyRange(text string) bool {
	_, err := version.ParseRange(model.PyPI, text)
	return err == nil
}

func isPyNameRune(c rune) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' || c == '_' || c == '.'
}

func isPyArchive(location string) bool {
	return slices.ContainsFunc([]string{".whl", ".tar.gz", ".tgz", ".tar.bz2", ".zip"}, func(ending string) bool {
		return strings.HasSuffix(location, ending)
	})
}

func (r *pyRequest) locate(location string) {
	r.location, r.Source = location, pySource(location)
}

// pySource says what an address or a path points at.
func pySource(location string) model.Source {
	scheme, _, remote := strings.Cut(location, "://")
	switch tool, _, _ := strings.Cut(scheme, "+"); {
	case tool == "git", tool == "hg", tool == "svn", tool == "bzr":
		return model.Git
	case remote && scheme != "file", isPyArchive(location):
		return model.Tarball
	}
	return model.Local
}

// pyLocationName finds something to call a requirement that states only where it is.
func pyLocationName(location string, source model.Source) string {
	if _, egg, found := strings.Cut(location, "egg="); found {
		if name := model.PyPI.Normalize(strings.TrimSuffix(egg, strings.TrimLeftFunc(egg, isPyNameRune))); name != "" {
			return name
		}
	}
	if source == model.Local {
		location, _, _ = strings.Cut(location, "[")
		return location
	}
	location, _, _ = strings.Cut(withoutSecrets(location), "#")
	if repository, _, found := strings.Cut(location, ".git@"); found {
		location = repository
	}
	name, _, _ := strings.Cut(path.Base(location), "@")
	return strings.TrimSuffix(name, ".git")
}

// withoutSecrets drops the parts of an address where tokens are kept, so that it can be shown.
func withoutSecrets(address string) string {
	address, _, _ = strings.Cut(address, "?")
	scheme, rest, found := strings.Cut(address, "://")
	if !found {
		return address
	}
	host, file, _ := strings.Cut(rest, "/")
	host = host[strings.LastIndexByte(host, '@')+1:]
	if unescaped, err := url.PathUnescape(file); err == nil {
		file = unescaped
	}
	return scheme + "://" + host + "/" + file
}

// pin gives the one version that the request accepts, or "" when it accepts several.
func (r *pyRequest) pin() string {
	for specifier := range strings.SplitSeq(r.Range, ",") {
		if pinned, exact := strings.CutPrefix(specifier, "=="); exact && !strings.Contains(pinned, "*") {
			return strings.TrimPrefix(strings.TrimPrefix(pinned, "="), "v")
		}
	}
	return ""
}

// accepts is true also where the range cannot be read. A pre-release that was locked counts as its release.
func (r *pyRequest) accepts(locked string) bool {
	if r.locked != "" {
		return r.locked == locked
	}
	allowed, err := version.ParseRange(model.PyPI, r.Range)
	release := strings.TrimSuffix(locked, strings.TrimLeft(locked, "0123456789.!"))
	return err != nil || r.Range == "" || allowed.Allows(locked) || allowed.Allows(strings.TrimSuffix(release, "."))
}

// required reports whether every lockfile must hold the package. A marker may rule it out, and
// several tools leave the installers unlocked.
func (r *pyRequest) required() bool {
	return r.Marker == "" && r.Source == model.Registry && !slices.Contains([]string{"pip", "setuptools", "wheel", "distribute"}, r.Name)
}
