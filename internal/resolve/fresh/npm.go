package fresh

import (
	"cmp"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/lazy"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
)

var (
	npmName = lazy.Regexp(`^(@[\w~-][\w.~-]*/[\w.~-]+|[A-Za-z0-9~-][\w.~-]*)$`)
	npmTag  = lazy.Regexp(`^[A-Za-z][\w.-]*$`)
	// npm takes a specifier with such an ending for a file.
	npmArchive = lazy.Regexp(`(?i)\.(tgz|tar|tar.gz)\s*$`)
	npmBlame   = lazy.Regexp(`(?:resource '|found for )(@?[^@\s]+)@`)
)

// npmOwnArchives works around a fault of npm 11: to list bundled dependencies it opens the registry's
// own archive, and allow-remote refuses that as if it were a URL dependency. This marks such
// downloads as the root's. For real dependencies npm sets the flag itself, and the root has no URL.
const npmOwnArchives = `Object.defineProperty(Object.prototype, "_isRoot", {value: true, writable: true})`

// npmRange gives a request's range without the "npm:name@" of an alias.
func npmRange(request model.Request) string {
	if rest, isAlias := strings.CutPrefix(request.Range, "npm:"+request.Name); isAlias {
		return strings.TrimPrefix(rest, "@")
	}
	return strings.TrimSpace(request.Range)
}

func npmAccepts(request model.Request) bool {
	wanted := npmRange(request)
	return npmName().MatchString(request.Name) && npmName().MatchString(cmp.Or(request.Alias, request.Name)) &&
		!npmArchive().MatchString(wanted) && (isRange(model.NPM, wanted) || npmTag().MatchString(wanted))
}

func npmPin(request model.Request) string {
	return wholeSemver().FindString(strings.TrimLeft(npmRange(request), "=v "))
}

func npmInputs(manifest model.Manifest, requests []model.Request) []input {
	generated := struct {
		Dependencies map[string]string `json:"dependencies"`
		Overrides    map[string]string `json:"overrides,omitempty"`
	}{map[string]string{}, map[string]string{}}
	for _, constraint := range manifest.Constraints {
		generated.Overrides[cmp.Or(constraint.Alias, constraint.Name)] = npmSpec(constraint, cmp.Or(constraint.Alias, constraint.Name))
	}
	asked := map[[2]string]bool{}
	for _, request := range requests {
		key, identity := cmp.Or(request.Alias, request.Name), [2]string{cmp.Or(request.Alias, request.Name), request.Range}
		override, taken := generated.Overrides[key], generated.Dependencies[key] != ""
		if asked[identity] || taken && override != "" {
			continue
		}
		if asked[identity] = true; taken {
			// Workspace members may each want their own version.
			key = fmt.Sprintf("agent-audit-copy-%d", len(asked))
		}
		// npm refuses a direct dependency that differs from its override.
		generated.Dependencies[key] = cmp.Or(override, npmSpec(request, key))
	}
	text, _ := json.Marshal(generated, json.Deterministic(true)) // Checked ASCII strings always encode.
	return []input{{
		files: map[string]string{"package.json": string(text), "archives.cjs": npmOwnArchives},
		// --force goes on past conflicting peers and other systems' packages, as pnpm and Yarn do.
		args: []string{"install", "--package-lock-only", "--ignore-scripts", "--force", "--json", "--no-audit", "--no-fund"},
		env: []string{
			"npm_config_update_notifier=false", "npm_config_fetch_timeout=45000",
			"npm_config_fetch_retry_mintimeout=500", "npm_config_fetch_retry_maxtimeout=3000",
			// A package of the registry may itself depend on a repository, an address or a path.
			"npm_config_allow_git=none", "npm_config_allow_file=none", "npm_config_allow_directory=none",
			"npm_config_allow_remote=root", "NODE_OPTIONS=--require=./archives.cjs",
			"npm_config_git=false", // For an npm that is older than those settings.
		},
	}}
}

func npmSpec(request model.Request, key string) string {
	wanted := cmp.Or(npmRange(request), "*")
	if key == request.Name {
		return wanted
	}
	return "npm:" + request.Name + "@" + wanted
}

func npmFailure(output sandbox.Output) error {
	var report struct {
		Error struct {
			Code    string `json:"code"`
			Summary string `json:"summary"`
			Detail  string `json:"detail"`
		} `json:"error"`
	}
	if json.Unmarshal(output.Stdout, &report) != nil || report.Error.Summary == "" {
		return fmt.Errorf("npm failed: %s", output.Complaint())
	}
	code, summary := report.Error.Code, sandbox.Output{Stderr: []byte(report.Error.Summary)}.Complaint()
	aboutPackage := []string{"E401", "E403", "E404", "ETARGET", "ENOVERSIONS", "ERESOLVE", "EUNSUPPORTEDPROTOCOL", "EINVALIDPACKAGENAME", "EINVALIDTAGNAME"}
	if !slices.Contains(aboutPackage, code) && !strings.HasPrefix(code, "EALLOW") {
		return fmt.Errorf("npm failed: %s", summary)
	}
	return &conflict{"npm says: " + strings.TrimSuffix(summary, "."), captured(npmBlame(), summary+" "+report.Error.Detail)}
}
