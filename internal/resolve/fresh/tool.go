package fresh

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/org/agent-audit/internal/lazy"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
	"github.com/org/agent-audit/internal/version"
)

// tool is how one ecosystem's package manager is used.
type tool struct {
	program string
	// cacheVariable tells the program where its cache is.
	cacheVariable string
	// output is the lockfile that it writes.
	output string
	// accepts tells the requests that can mean nothing but a name and versions in a registry.
	accepts func(model.Request) bool
	// pin gives the one version that a request allows, or "".
	pin func(model.Request) string
	// inputs gives the ways to ask, in the order to try them.
	inputs func(model.Manifest, []model.Request) []input
	// failure explains a run that failed. It gives a *conflict where it can.
	failure func(sandbox.Output) error
}

func toolFor(ecosystem model.Ecosystem) tool {
	switch ecosystem {
	case model.NPM:
		return tool{"npm", "npm_config_cache", "package-lock.json", npmAccepts, npmPin, npmInputs, npmFailure}
	case model.PyPI:
		return tool{"uv", "UV_CACHE_DIR", "requirements.txt", uvAccepts, uvPin, uvInputs, uvFailure}
	default:
		return tool{"cargo", "CARGO_HOME", "Cargo.lock", cargoAccepts, cargoPin, cargoInputs, cargoFailure}
	}
}

// input is all that decides a package manager's answer.
type input struct {
	files     map[string]string
	args, env []string
}

// answer runs the package manager unless it has had this input. Callers share the packages.
func (r *Resolver) answer(ctx context.Context, p *project, in input) ([]model.Package, error) {
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q", in.files, in.args))
	return r.answers.Try(key, func() ([]model.Package, error) { return r.run(ctx, p, in) })
}

func (r *Resolver) run(ctx context.Context, p *project, in input) ([]model.Package, error) {
	scratch, err := r.Launcher.Scratch()
	if err != nil {
		return nil, err
	}
	defer func() { _ = scratch.Close() }()
	env, err := r.Registries.Prepare(scratch, p.Ecosystem)
	if err := errors.Join(err, scratch.WriteAll(in.files)); err != nil {
		return nil, err
	}
	if cache := r.Launcher.Cache(p.tool.program); cache != "" {
		env = append(env, p.tool.cacheVariable+"="+cache)
	}
	output, err := scratch.Run(ctx, sandbox.Command{Program: p.tool.program, Args: in.args, Env: append(env, in.env...)})
	if err != nil {
		return nil, err
	}
	if output.ExitCode != 0 {
		// The folder's name differs from run to run, and reports must not.
		output.Stderr = []byte(strings.ReplaceAll(string(output.Stderr), scratch.Dir, "."))
		return nil, p.tool.failure(output)
	}
	packages, err := r.Read(scratch.FS(), p.tool.output)
	if err != nil {
		return nil, fmt.Errorf("the answer of %s cannot be read: %w", p.tool.program, err)
	}
	lockfile := model.Lockfile{Packages: packages}
	lockfile.DropOwnPackages() // The generated project.
	return lockfile.Packages, nil
}

var (
	// rangeCharacters leave out all that could make a range a path, an address or another line.
	rangeCharacters = lazy.Regexp(`^[\w .,*^~<>=!|+-]{0,500}$`)
	wholeSemver     = lazy.Regexp(`^\d+\.\d+\.\d+([-+][\w.+-]+)?$`)
)

func isRange(ecosystem model.Ecosystem, text string) bool {
	if !rangeCharacters().MatchString(text) {
		return false
	}
	_, err := version.ParseRange(ecosystem, text)
	return text == "" || err == nil
}

// captured gives what the first group that took part holds, for each match.
func captured(expression *regexp.Regexp, text string) []string {
	var found []string
	for _, match := range expression.FindAllStringSubmatch(text, -1) {
		found = append(found, cmp.Or(match[1:]...))
	}
	return found
}
