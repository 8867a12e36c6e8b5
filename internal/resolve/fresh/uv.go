package fresh

import (
	"fmt"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/lazy"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
	"github.com/org/agent-audit/internal/version"
)

// The minor versions of Python 3 to resolve for. They are fixed so that the machine's Python does not sway results.
// Each is a lower bound, so the usual one covers later ones, for which large packages often have no wheel yet.
const (
	oldestPython = 8
	usualPython  = 13
	newestPython = 20
)

var (
	// uvName has no dot, for uv takes a name that ends like an archive for a file.
	uvName    = lazy.Regexp(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	uvMarker  = lazy.Regexp(`^([\w .<>=!~()]|"[\w .*,+-]*"|'[\w .*,+-]*')*$`)
	uvExact   = lazy.Regexp(`^===?\s*([\w.!+-]+)$`)
	uvUnbuilt = lazy.Regexp("Wheels are required for `([a-z0-9-]+)`")
	uvBlame   = lazy.Regexp(`you\s+require\s+([a-z0-9-]+)`)
)

func uvAccepts(request model.Request) bool {
	return uvName().MatchString(request.Name) && isRange(model.PyPI, request.Range) &&
		// Anything else that followed the name would become a part of it.
		(request.Range == "" || strings.ContainsAny(request.Range[:1], "<>=!~")) &&
		uvMarker().MatchString(request.Marker) && !strings.Contains(request.Range+" "+request.Marker, " -") &&
		!slices.ContainsFunc(request.Features, func(extra string) bool { return !uvName().MatchString(model.PyPI.Normalize(extra)) })
}

func uvPin(request model.Request) string {
	return strings.Join(captured(uvExact(), request.Range), "")
}

// uvInputs asks for a current Python first. Old pins often have wheels only for an old one.
func uvInputs(manifest model.Manifest, requests []model.Request) []input {
	var limits, overrides []model.Request
	for _, constraint := range manifest.Constraints {
		if constraint.Group == "override-dependencies" {
			overrides = append(overrides, constraint)
		} else {
			limits = append(limits, constraint)
		}
	}
	files := map[string]string{"wanted.in": uvLines(requests), "limits.in": uvLines(limits), "overrides.in": uvLines(overrides)}
	var inputs []input
	for _, python := range pythonVersions(manifest.Runtime) {
		inputs = append(inputs, input{files: files, env: []string{"UV_SYSTEM_CERTS=true"}, args: []string{
			"pip", "compile", "wanted.in", "--constraints=limits.in", "--overrides=overrides.in", "--output-file=requirements.txt",
			"--no-config", "--no-build", "--no-python-downloads", "--no-header", "--quiet",
			// Naming an interpreter, of any version, spares uv a search through all of them.
			"--python=python3", "--universal", "--python-version=" + python,
		}})
	}
	return inputs
}

func uvLines(requests []model.Request) string {
	var lines []string
	for _, request := range requests {
		line := request.Name
		if len(request.Features) > 0 {
			extras := make([]string, len(request.Features))
			for i, extra := range request.Features {
				extras[i] = model.PyPI.Normalize(extra)
			}
			line += "[" + strings.Join(extras, ",") + "]"
		}
		if line += request.Range; request.Marker != "" {
			line += " ; " + request.Marker
		}
		lines = append(lines, line+"\n")
	}
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), "")
}

// pythonVersions gives, of the versions that a project allows, the nearest to the usual one and the oldest.
func pythonVersions(runtime string) []string {
	allowed, err := version.ParseRange(model.PyPI, runtime)
	var versions []string
	for minor := oldestPython; minor <= newestPython && (minor <= usualPython || len(versions) == 0); minor++ {
		name := fmt.Sprintf("3.%d", minor)
		if runtime == "" || err != nil || allowed.Allows(name) || allowed.Allows(name+".99") {
			versions = append(versions, name)
		}
	}
	if len(versions) == 0 {
		return pythonVersions("")
	}
	return slices.Compact([]string{versions[len(versions)-1], versions[0]})
}

func uvFailure(output sandbox.Output) error {
	_, cause, unsolvable := strings.Cut(string(output.Stderr), "No solution found when resolving dependencies")
	if !unsolvable {
		return fmt.Errorf("uv failed: %s", output.Complaint())
	}
	if _, reason, found := strings.Cut(cause, "Because "); found {
		cause = reason
	}
	cause, hints, _ := strings.Cut(cause, "hint:")
	names := captured(uvBlame(), cause)
	if unbuilt := captured(uvUnbuilt(), hints); len(unbuilt) > 0 {
		return &conflict{model.Enumerate(unbuilt) + " has no usable wheel, and a build would run its code", names}
	}
	cause, _, _ = strings.Cut(sandbox.Output{Stderr: []byte(cause)}.Complaint(), ", we can conclude that your requirements")
	return &conflict{"uv says: " + cause, names}
}
