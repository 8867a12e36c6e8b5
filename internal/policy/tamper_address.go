package policy

import (
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/version"
)

// Misdirected finds the packages whose download address names another package or version.
// The host is not judged, and no address is repeated: it may hold a credential.
func Misdirected(lockfiles []model.Lockfile) []model.Finding {
	return inspect(lockfiles, tamperedAddress, func(l *model.Lockfile, p *model.Package) string {
		for _, download := range p.Downloads() {
			if other := misdirection(l.Ecosystem, p, download.URL); other != "" {
				return fmt.Sprintf("The download address of %s names %.120s", p.Label(), other)
			}
		}
		return ""
	})
}

// misdirection gives the release that an address names in place of p, or "".
func misdirection(ecosystem model.Ecosystem, p *model.Package, text string) string {
	if text == "" || ecosystem != model.NPM && ecosystem != model.PyPI {
		return ""
	}
	address, err := url.Parse(text)
	if err != nil || address.Host == "" {
		return ""
	}
	read := npmArchive
	if ecosystem == model.PyPI {
		read = pythonArchive
	}
	name, release := read(path.Clean(strings.ReplaceAll(address.Path, `\`, "/")), p)
	if name == "" || strings.EqualFold(name, p.Name) && (release == p.Version || version.Compare(ecosystem, release, p.Version) == 0) {
		return ""
	}
	return name + "@" + release
}

// npmArchive reads the layouts NAME/-/FILE and NAME/download/FILE, in which some mirrors repeat the scope before FILE.
func npmArchive(address string, _ *model.Package) (name, release string) {
	dir, file := path.Split(address)
	file, isArchive := strings.CutSuffix(file, ".tgz")
	if dir = path.Clean(dir); strings.HasPrefix(path.Base(dir), "@") {
		dir = path.Dir(dir)
	}
	if marker := path.Base(dir); !isArchive || marker != "-" && marker != "download" {
		return "", ""
	}
	dir = path.Dir(dir)
	name = path.Base(dir)
	release, agrees := strings.CutPrefix(file, name+"-")
	if scope := path.Base(path.Dir(dir)); strings.HasPrefix(scope, "@") {
		if name = scope + "/" + name; !agrees {
			release, agrees = strings.CutPrefix(file, strings.ReplaceAll(name[1:], "/", "-")+"-")
		}
	}
	if !agrees {
		return splitArchive(file)
	}
	return name, release
}

// pythonArchive reads the name of a wheel or a source archive.
func pythonArchive(address string, p *model.Package) (name, release string) {
	file := path.Base(address)
	if parts := strings.Split(file, "-"); strings.HasSuffix(file, ".whl") && len(parts) >= 5 {
		return model.PyPI.Normalize(parts[0]), strings.ReplaceAll(parts[1], "_", "-")
	}
	for _, ending := range []string{".tar.gz", ".tar.bz2", ".zip"} {
		stem, found := strings.CutSuffix(file, ending)
		if !found {
			continue
		}
		// Old archives have hyphens in both name and version, and some add a platform.
		for at, char := range stem {
			if char == '-' && model.PyPI.Normalize(stem[:at]) == p.Name && startsWithDigit(stem[at+1:]) {
				if rest, same := strings.CutPrefix(stem[at+1:], p.Version+"."); same && !startsWithDigit(rest) && strings.Contains(rest, "-") {
					return p.Name, p.Version
				}
				return p.Name, stem[at+1:]
			}
		}
		name, release = splitArchive(stem)
	}
	return model.PyPI.Normalize(name), release
}

// splitArchive cuts NAME-VERSION before the first digit that follows a hyphen.
func splitArchive(stem string) (name, release string) {
	for at, char := range stem {
		if char == '-' && startsWithDigit(stem[at+1:]) {
			return stem[:at], stem[at+1:]
		}
	}
	return "", ""
}

func startsWithDigit(text string) bool { return text != "" && text[0] >= '0' && text[0] <= '9' }
