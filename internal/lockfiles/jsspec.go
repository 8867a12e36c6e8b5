package lockfiles

import (
	"path"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

// jsSpecSource says what a specifier or a resolved address points at.
func jsSpecSource(spec string) model.Source {
	scheme, _, hasScheme := strings.Cut(spec, ":")
	switch {
	case !hasScheme && !strings.Contains(spec, "/"), scheme == "npm", scheme == "catalog", scheme == "jsr", scheme == "patch":
		return model.Registry
	case strings.HasPrefix(scheme, "git"), scheme == "ssh", scheme == "bitbucket", scheme == "gist", strings.Contains(spec, ".git#"):
		return model.Git
	case scheme == "http", scheme == "https":
		return jsAddressSource(spec)
	case strings.HasSuffix(spec, ".tgz"), strings.HasSuffix(spec, ".tar.gz"):
		return model.Tarball
	case !hasScheme && !strings.ContainsAny(spec[:1], "./~"):
		return model.Git // owner/repository
	}
	return model.Local
}

func jsAddressSource(address string) model.Source {
	switch {
	case strings.Contains(address, "/-/") && strings.Contains(address, ".tgz"):
		return model.Registry
	case strings.HasSuffix(address, ".git"), strings.Contains(address, "//codeload."):
		return model.Git
	}
	return model.Tarball
}

// jsResolvedSource says where a locked package comes from. Registries lay out their archives in
// many ways, so an address that names the version counts as a registry's unless a specifier asked for it.
func jsResolvedSource(resolved, version string) model.Source {
	source := jsSpecSource(resolved)
	if source == model.Tarball && strings.HasPrefix(resolved, "http") && version != "" && strings.Contains(resolved, version) {
		return model.Registry
	}
	return source
}

// jsAliasTarget gives the package that a specifier such as "npm:real@^1" installs under another name.
func jsAliasTarget(spec string) string {
	target, isAlias := strings.CutPrefix(spec, "npm:")
	name, rest := model.CutLabel(target)
	if !isAlias || rest == "" && (name == "" || startsLikeVersion(name) || strings.ContainsAny(name[:1], "^~<>=*")) {
		return ""
	}
	return name
}

// cutJSPath takes the last package off a chain such as "a/@scope/b". It may carry "@range".
func cutJSPath(chain string) (parents, last string) {
	at := strings.LastIndexByte(chain, '/')
	if scope := strings.LastIndexByte(chain[:max(at, 0)], '/'); at > 0 && chain[scope+1] == '@' {
		at = scope
	}
	return chain[:max(at, 0)], chain[at+1:]
}

// jsArchiveVersion reads the version from a registry's address such as ".../name/-/name-1.0.0.tgz".
func jsArchiveVersion(name, address string) string {
	return strings.TrimSuffix(strings.TrimPrefix(path.Base(address), path.Base(name)+"-"), ".tgz")
}
