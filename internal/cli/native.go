package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/pflag"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/audit/native"
	"github.com/org/agent-audit/internal/model"
)

// nativeConfig is what the user chose for the native tools.
type nativeConfig struct {
	mode                      string
	timeout                   time.Duration
	goDatabase, cargoDatabase string
}

func (c *nativeConfig) flags(flags *pflag.FlagSet) {
	choiceVar(flags, &c.mode, "native", "auto", []string{"auto", "off", "require"}, "run npm audit, pip-audit, govulncheck and cargo-audit")
	flags.DurationVar(&c.timeout, "native-timeout", 3*time.Minute, "deadline that the native tools share")
	addressVar(flags, &c.goDatabase, "govulncheck-db", native.DefaultGoDatabase, "address of govulncheck's database")
	flags.StringVar(&c.cargoDatabase, "cargo-audit-db", "", "cargo-audit's database: a `folder` outside the checkout, or an https git address (default: RustSec's)")
}

func (c *nativeConfig) hasCargoFolder() bool {
	return c.cargoDatabase != "" && !strings.HasPrefix(c.cargoDatabase, "https://")
}

func (a *auditRun) checkNative() error {
	c := &a.cfg.native
	switch {
	case c.mode == "require" && a.cfg.offline:
		return errors.New("--native require cannot be met with --offline, which runs no native tool")
	case c.mode != "" && c.timeout <= 0:
		return errors.New("--native-timeout must be above zero")
	case !c.hasCargoFolder():
		return nil
	}
	if info, err := os.Stat(c.cargoDatabase); err != nil || !info.IsDir() {
		return errors.New("--cargo-audit-db is neither a folder nor an https address")
	}
	if _, inside := relativeTo(a.checkout.untrusted, realPath(c.cargoDatabase)); inside {
		return fmt.Errorf("--cargo-audit-db %s lies inside the checkout; choose a folder outside it", c.cargoDatabase)
	}
	return nil
}

// nativeRun is the native tools at work on the checkout.
type nativeRun struct {
	wait     func() *native.Report
	busy     *atomic.Bool
	required bool
}

// startNative sets the tools off. The lockfiles must not change until finish has returned.
func (a *auditRun) startNative(ctx context.Context, lockfiles []model.Lockfile) nativeRun {
	c := a.cfg.native
	if c.mode == "" || c.mode == "off" || a.cfg.offline || !a.headIsOnDisk() {
		return nativeRun{wait: func() *native.Report { return &native.Report{} }, busy: new(atomic.Bool)}
	}
	if c.hasCargoFolder() {
		c.cargoDatabase = realPath(c.cargoDatabase)
	}
	tools := &native.Tools{
		Launcher: a.launcher, Registries: a.registries, Tree: a.checkout,
		OSV: a.cfg.osvURL, GoDatabase: c.goDatabase, CargoDatabase: c.cargoDatabase, Timeout: c.timeout,
	}
	n := nativeRun{tools.Start(ctx, lockfiles), new(atomic.Bool), c.mode == "require"}
	n.busy.Store(true)
	go func() {
		n.wait()
		n.busy.Store(false)
	}()
	return n
}

// beside gives a source that also has what the tools find. It serves the base too, where no tool runs.
// When the source has answered before the tools, meanwhile is called.
func (n nativeRun) beside(source advisory.Source, meanwhile func()) advisory.Source {
	return advisory.WithClaims(source, func() []advisory.Claim {
		if n.busy.Load() {
			meanwhile()
		}
		return n.wait().Claims
	})
}

// finish adds the tools' outcomes and govulncheck's calls to the checkout's result.
func (n nativeRun) finish(result *model.Result) {
	report := n.wait()
	report.AddCalls(result.Findings)
	result.Layers = append(result.Layers, report.Layers...)
	if n.required {
		result.Problems = append(result.Problems, report.Shortfalls...)
	}
}
