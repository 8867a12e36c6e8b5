package native

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/parallel"
	"github.com/org/agent-audit/internal/sandbox"
)

const errNoSource = idle("no Go source")

// goModule is one go.mod and what govulncheck made of it.
type goModule struct {
	lockfile model.Lockfile
	dir      string
	// stdlib is the version that the module's toolchain line gives, or "".
	stdlib  string
	command sandbox.Command
	err     error

	scanner string
	// built holds the modules that the analysis loaded.
	built   map[string]bool
	entries map[string]*goEntry
	flaws   []*goFlaw
}

// goEntry is a record of the Go vulnerability database.
type goEntry struct {
	ID       string   `json:"id"`
	Aliases  []string `json:"aliases"`
	Summary  string   `json:"summary"`
	Details  string   `json:"details"`
	Affected []struct {
		Package struct {
			Name string `json:"name"`
		} `json:"package"`
		Specific struct {
			Imports []goImport `json:"imports"`
		} `json:"ecosystem_specific"`
	} `json:"affected"`
}

type goImport struct {
	Path    string   `json:"path"`
	Symbols []string `json:"symbols"`
	OS      []string `json:"goos"`
	Arch    []string `json:"goarch"`
}

// goMessage is one object of govulncheck's stream.
type goMessage struct {
	Config struct {
		Version string `json:"scanner_version"`
	} `json:"config"`
	SBOM struct {
		Modules []struct {
			Path string `json:"path"`
		} `json:"modules"`
	} `json:"SBOM"`
	OSV     *goEntry `json:"osv"`
	Finding struct {
		OSV   string `json:"osv"`
		Fixed string `json:"fixed_version"`
		// Trace leads from the flawed module, package or function to the project's code.
		Trace []goFrame `json:"trace"`
	} `json:"finding"`
}

type goFrame struct {
	Module   string `json:"module"`
	Version  string `json:"version"`
	Package  string `json:"package"`
	Function string `json:"function"`
	Position struct {
		Filename string `json:"filename"`
		Line     int    `json:"line"`
	} `json:"position"`
}

func (t *Tools) govulncheck(ctx context.Context, lockfiles []model.Lockfile) (found findings, err error) {
	scratch, err := t.Launcher.Scratch()
	if err != nil {
		return found, err
	}
	defer func() { _ = scratch.Close() }()
	source, err := t.openGoSource(ctx, scratch)
	if err != nil {
		return found, err
	}

	for _, lockfile := range lockfiles {
		if path.Base(lockfile.Path) == "go.mod" {
			m := &goModule{lockfile: lockfile, dir: path.Dir(lockfile.Path), built: map[string]bool{}, entries: map[string]*goEntry{}}
			found.modules = append(found.modules, m)
		}
	}
	parallel.Each(len(found.modules), func(i int) { found.modules[i].err = t.analyse(ctx, source, found.modules[i], lockfiles) })

	analysed, failures := 0, []error(nil)
	for _, m := range found.modules {
		found.version = cmp.Or(found.version, m.scanner)
		for _, flaw := range m.flaws {
			found.claims = append(found.claims, flaw.Claim)
		}
		if m.err == nil {
			analysed++
		} else if !errors.Is(m.err, errNoSource) {
			failures = append(failures, fmt.Errorf("%s: %w", m.lockfile.Path, m.err))
		}
	}
	found.covered = count(analysed, "module")
	switch {
	case len(failures) > 0:
		return found, fmt.Errorf("%d of %s not analysed; %w", len(failures), count(len(found.modules), "module"), failures[0])
	case analysed == 0:
		return found, errNoSource
	case analysed < len(found.modules):
		found.covered += fmt.Sprintf("; %d more without source", len(found.modules)-analysed)
	}
	return found, nil
}

func (t *Tools) analyse(ctx context.Context, source *goSource, m *goModule, lockfiles []model.Lockfile) error {
	if err := t.prepare(source, m, lockfiles); err != nil {
		return err
	}
	command := m.command
	command.Program, command.Args = "govulncheck", []string{"-format", "json", "-db", t.GoDatabase, "./..."}
	output, err := source.scratch.Run(ctx, command)
	if err != nil {
		return err
	}
	if err = m.read(output.Stdout); output.ExitCode != 0 {
		return goFailure(source, output)
	}
	if err != nil || len(m.built) == 0 {
		return errors.New("its output cannot be read")
	}
	return m.doubt(ctx, source)
}

// prepare works out how go is to run in a module, or why it must not.
func (t *Tools) prepare(source *goSource, m *goModule, lockfiles []model.Lockfile) error {
	workspace, work := source.workspaceOf(m.dir)
	for _, lockfile := range lockfiles {
		if lockfile.Path == workspace || lockfile.Path == m.lockfile.Path {
			if at := slices.IndexFunc(lockfile.Packages, func(p model.Package) bool { return p.Name == model.Stdlib }); at >= 0 {
				m.stdlib = lockfile.Packages[at].Version
			}
		}
	}
	if len(source.files[m.dir]) == 0 {
		return cmp.Or[error](source.unread[m.dir], errNoSource)
	}
	if err := source.checkBuild(m.dir, workspace, work); err != nil {
		return err
	}
	// Left alone, govulncheck reports the flaws of the Go that is installed here. No flaw has this version.
	release := "1.999.0"
	if m.stdlib != "" {
		release = strings.NewReplacer("v", "", ".0-rc.", "rc", ".0-beta.", "beta").Replace(m.stdlib)
	}
	env, root := []string{"GOVERSION=go" + release, "GOWORK=off"}, m.dir
	if work != nil {
		env, root = append(env, "GOWORK="+source.path(workspace)), path.Dir(workspace)
	}
	if source.has(path.Join(root, "vendor", "modules.txt")) {
		env = append(env, "GOPROXY=off", "GONOPROXY=none")
	} else if slices.ContainsFunc(m.lockfile.Packages, func(p model.Package) bool {
		return p.Source == model.Registry && t.Registries.Withheld(model.Go, p.Name)
	}) {
		return errors.New("it needs a private module: vendor it or set go-proxy")
	}
	m.command = sandbox.Command{Dir: source.path(m.dir), Env: slices.Concat(source.env, env)}
	return nil
}

func goFailure(source *goSource, output sandbox.Output) error {
	text := strings.ReplaceAll(string(output.Stderr), source.path(".")+"/", "")
	for line := range strings.Lines(text) {
		if at := strings.Index(line, "requires go >="); at >= 0 {
			return fmt.Errorf("toolchain too old: the module %w", complaint(line[at:]))
		}
	}
	if strings.Contains(text, "requires newer Go version") {
		return errors.New("toolchain too old: govulncheck was built with an older Go than the source needs")
	}
	_, after, _ := strings.Cut(text, "provided package patterns:")
	text, _, _ = strings.Cut(cmp.Or(after, text), "For details on package patterns")
	return complaint(cmp.Or(text, output.Complaint()))
}

func (m *goModule) read(stream []byte) error {
	decoder := jsontext.NewDecoder(bytes.NewReader(stream))
	for {
		var message goMessage
		if err := json.UnmarshalDecode(decoder, &message); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		m.scanner = cmp.Or(m.scanner, strings.TrimPrefix(message.Config.Version, "v"))
		for _, module := range message.SBOM.Modules {
			m.built[module.Path] = true
		}
		if message.OSV != nil {
			m.entries[message.OSV.ID] = message.OSV
		}
		if finding := message.Finding; len(finding.Trace) > 0 && m.entries[finding.OSV] != nil {
			m.note(m.entries[finding.OSV], finding.Fixed, finding.Trace)
		}
	}
}
