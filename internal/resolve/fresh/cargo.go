package fresh

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/lazy"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
)

var (
	crateName    = lazy.Regexp(`^[A-Za-z_][\w-]*$`)
	crateFeature = lazy.Regexp(`^\w[\w+.-]*$`)
	rustVersion  = lazy.Regexp(`^1\.\d{1,3}(\.\d{1,3})?$`)
	cargoBlame   = lazy.Regexp("(?:named|requirement|version for|searched package name:) `([\\w-]+)")
)

func cargoAccepts(request model.Request) bool {
	return crateName().MatchString(request.Name) && request.Range != "" && isRange(model.Cargo, request.Range) &&
		!slices.ContainsFunc(request.Features, func(feature string) bool { return !crateFeature().MatchString(feature) })
}

// cargoPin needs the "=": to Cargo, a bare version is a range.
func cargoPin(request model.Request) string {
	if exact, found := strings.CutPrefix(strings.TrimSpace(request.Range), "="); found {
		return wholeSemver().FindString(strings.TrimSpace(exact))
	}
	return ""
}

func cargoInputs(manifest model.Manifest, requests []model.Request) []input {
	var specs []string
	for _, request := range requests {
		var features []string
		for _, feature := range slices.Sorted(slices.Values(request.Features)) {
			features = append(features, `"`+feature+`"`)
		}
		specs = append(specs, fmt.Sprintf("{ package = %q, version = %q, default-features = %t, features = [%s] }",
			request.Name, request.Range, !request.NoDefaultFeatures, strings.Join(slices.Compact(features), ", ")))
	}
	slices.Sort(specs)

	env := []string{"RUSTUP_AUTO_INSTALL=0", "CARGO_NET_RETRY=1"}
	var text strings.Builder
	text.WriteString("[workspace]\n[lib]\npath = \"none.rs\"\n[package]\nname = \"agent-audit-project\"\nversion = \"0.0.0\"\n")
	if rustVersion().MatchString(manifest.Runtime) {
		fmt.Fprintf(&text, "rust-version = %q\n", manifest.Runtime)
		env = append(env, "CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS=fallback")
	}
	text.WriteString("[dependencies]\n")
	for i, spec := range slices.Compact(specs) {
		fmt.Fprintf(&text, "crate%d = %s\n", i, spec)
	}
	return []input{{files: map[string]string{"Cargo.toml": text.String()}, args: []string{"generate-lockfile", "--quiet"}, env: env}}
}

func cargoFailure(output sandbox.Output) error {
	text := strings.TrimPrefix(output.Complaint(), "error: ")
	if !strings.Contains(text, "no matching package") && !strings.Contains(text, "failed to select a version") {
		return fmt.Errorf("cargo failed: %s", text)
	}
	first, _, _ := strings.Cut(strings.TrimPrefix(string(output.Stderr), "error: "), "\n")
	return &conflict{"cargo says: " + cmp.Or(strings.TrimSuffix(first, "."), text), captured(cargoBlame(), text)}
}
