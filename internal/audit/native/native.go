// Package native runs the ecosystems' own audit tools on generated input.
package native

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/registry"
	"github.com/org/agent-audit/internal/sandbox"
)

// DefaultGoDatabase is the address of the Go vulnerability database.
const DefaultGoDatabase = "https://vuln.go.dev"

// Tools holds what the tools stand on.
type Tools struct {
	Launcher   *sandbox.Launcher
	Registries *registry.Settings
	// Tree is the scanned folder. Only Go source is taken from it.
	Tree fs.FS
	// OSV and GoDatabase are addresses. CargoDatabase is a folder, a git address, or empty for the tool's own choice.
	OSV, GoDatabase, CargoDatabase string
	// Timeout is the deadline that all tools share.
	Timeout time.Duration
}

// Report is what the tools found and how each went.
type Report struct {
	Claims []advisory.Claim
	// Layers has an entry for each tool whose ecosystem the project uses.
	Layers []model.Layer
	// Shortfalls name the tools that were needed and are missing or failed.
	Shortfalls []model.Problem

	modules []*goModule
}

// tool is how one ecosystem's audit tool is used.
type tool struct {
	name      string
	ecosystem model.Ecosystem
	// programs must all be installed.
	programs []string
	// audit may give findings beside an error, when only a part of the work failed.
	audit func(*Tools, context.Context, []model.Lockfile) (findings, error)
}

// findings are what one tool gives.
type findings struct {
	claims  []advisory.Claim
	modules []*goModule
	version string
	// covered says what was audited.
	covered string
}

// idle says why a tool had nothing to do, which is no failure.
type idle string

func (i idle) Error() string { return string(i) }

// Start sets the tools off, side by side, and gives a function that waits for their report.
// The lockfiles must not change until it has returned. Example projects are left out.
func (t *Tools) Start(ctx context.Context, lockfiles []model.Lockfile) (wait func() *Report) {
	tools := []tool{
		{"npm-audit", model.NPM, []string{"npm"}, (*Tools).npmAudit},
		{"pip-audit", model.PyPI, []string{"pip-audit"}, (*Tools).pipAudit},
		{"govulncheck", model.Go, []string{"govulncheck", "go"}, (*Tools).govulncheck},
		{"cargo-audit", model.Cargo, []string{"cargo-audit"}, (*Tools).cargoAudit},
	}
	ctx, cancel := context.WithTimeout(ctx, t.Timeout)
	found, failures := make([]findings, len(tools)), make([]error, len(tools))
	needed := make([]bool, len(tools))
	var running sync.WaitGroup
	for i, tool := range tools {
		own := slices.DeleteFunc(slices.Clone(lockfiles), func(l model.Lockfile) bool { return l.Ecosystem != tool.ecosystem || isExample(l) })
		if needed[i] = slices.ContainsFunc(own, func(l model.Lockfile) bool { return len(l.Packages) > 0 }); needed[i] {
			running.Go(func() { found[i], failures[i] = t.use(ctx, tool, own) })
		}
	}
	return sync.OnceValue(func() *Report {
		running.Wait()
		cancel()
		report := &Report{}
		for i, tool := range tools {
			if needed[i] {
				report.add(tool.name, found[i], failures[i])
			}
		}
		return report
	})
}

// isExample goes by the scope where there is one, since the policy decides it.
func isExample(lockfile model.Lockfile) bool {
	if len(lockfile.Packages) == 0 {
		return model.IsExample(lockfile.Path)
	}
	return lockfile.Packages[0].Scope == model.Example
}

func (t *Tools) use(ctx context.Context, tool tool, lockfiles []model.Lockfile) (findings, error) {
	for _, program := range tool.programs {
		if _, err := t.Launcher.Find(program); err != nil {
			return findings{}, err
		}
	}
	found, err := tool.audit(t, ctx, lockfiles)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("it did not finish in %s; raise native-timeout", t.Timeout)
	}
	return found, err
}

func (r *Report) add(name string, found findings, err error) {
	for i := range found.claims {
		record := &found.claims[i].Record
		record.Tool, record.Kind = name, cmp.Or(record.Kind, model.Vulnerability)
		record.MarkMalware()
	}
	slices.SortStableFunc(found.claims, func(a, b advisory.Claim) int { return cmp.Compare(a.Record.ID, b.Record.ID) })
	r.Claims, r.modules = append(r.Claims, found.claims...), append(r.modules, found.modules...)

	layer := model.Layer{Name: name, Version: found.version, Outcome: model.Ran, Detail: found.covered}
	_, isIdle := errors.AsType[idle](err)
	if err != nil {
		layer.Outcome, layer.Detail = model.Failed, err.Error()
	}
	if isIdle || errors.Is(err, sandbox.ErrNotInstalled) {
		layer.Outcome = model.Skipped
	}
	if err != nil && !isIdle {
		r.Shortfalls = append(r.Shortfalls, model.Problem{Message: fmt.Sprintf("%s is required: %v", name, err)})
	}
	r.Layers = append(r.Layers, layer)
}

// count gives "1 package" or "2 packages".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
