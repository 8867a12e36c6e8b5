package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/org/agent-audit/internal/agent"
	"github.com/org/agent-audit/internal/agent/guard"
	"github.com/org/agent-audit/internal/agent/migrate"
	"github.com/org/agent-audit/internal/github"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/report"
	"github.com/org/agent-audit/internal/sandbox"
	"github.com/org/agent-audit/internal/upgrade"
)

const migrationReport = "REPORT.md"

func (p *program) migrate(ctx context.Context, cfg *config) error {
	c := &cfg.migrate
	outputs, err := cfg.parseOutputs(migrationFormats)
	if err != nil {
		return err
	}
	if err := c.validate(p.job != nil); err != nil {
		return err
	}
	state, err := c.state()
	if err != nil {
		return err
	}
	if !c.given("agent-timeout") {
		cfg.agent.limits.Time = migrateTimeout
	}
	cfg.agent.consent()
	a, err := p.newAudit(ctx, cfg)
	if err != nil {
		return err
	}
	defer a.close()
	defer p.progress("")
	job, err := a.prepareMigration(ctx, state)
	if ctx.Err() != nil {
		err = failed(errors.New("interrupted"))
	}
	if err != nil {
		return err
	}

	// Thinking blocks hold only for the model that wrote them.
	cfg.agent.model = cmp.Or(cfg.agent.model, state.Model)
	cfg.agent.log, cfg.agent.keepLog = cmp.Or(cfg.agent.log, filepath.Join(job.Folder, guard.LogFile)), true
	var m *model.Migration
	layer := a.withAgent(ctx, "migrate", func(configured *agent.Agent) model.Layer {
		fmt.Fprintln(p.stderr, "agent-audit: saving to", report.Plain(job.Folder))
		if m, err = job.Run(ctx, configured); err != nil {
			return model.Layer{Outcome: model.Failed, Detail: err.Error()}
		}
		return model.Layer{}
	})
	p.progress("")
	if layer.Detail != "" {
		return failed(errors.Join(errors.New(layer.Detail), p.tellOfMigration(&model.Migration{
			Status: model.Incomplete, Goal: cmp.Or(state.Package, state.Goal), Stopped: layer.Detail,
		}, cfg)))
	}
	return failed(a.deliverMigration(m, job, outputs))
}

// state gives the saved state that the flags name, or a new one.
func (c *migrateConfig) state() (*migrate.State, error) {
	if c.resume == "" && c.fork == "" {
		return &migrate.State{Package: c.pkg, Goal: c.goal}, nil
	}
	state, err := migrate.Load(cmp.Or(c.resume, c.fork))
	switch {
	case err != nil:
		return nil, err
	case c.pkg != "" && c.pkg != state.Package:
		return nil, fmt.Errorf("the saved migration is not of %s; leave --package out, or start again", c.pkg)
	case c.goal == "" || c.goal == state.Goal:
	case c.fork == "":
		return nil, errors.New("--resume keeps the goal as it was; use --fork to add to it")
	default:
		state.Redirect(c.goal)
	}
	return state, nil
}

func (a *auditRun) deliverMigration(m *model.Migration, job *migrate.Job, outputs []output) error {
	if a.job != nil {
		// The container's paths mean nothing to whoever downloads the folder.
		m.Folder = filepath.Base(m.Folder)
	}
	m.Notes = append(m.Notes, a.migrationNotes(m, job.Box.Result)...)
	var edited []string
	for _, step := range m.Steps {
		if step.Finished {
			edited = append(edited, step.Changed...)
		}
	}
	if len(edited) > 0 {
		m.Commands = []string{"git am " + upgrade.ShellQuote(m.Folder) + "/*.patch"}
	}
	// Before the end, the manifest may not yet ask for the new version.
	move := m.Move
	if m.Next != model.Done {
		move = nil
	}
	m.Commands = append(m.Commands, upgrade.Relock(a.checkout, job.Box.Result.Lockfiles, move, edited)...)
	a.exit = map[model.Status]int{model.Pass: exitPassed, model.Fail: exitFailed, model.Incomplete: exitIncomplete}[m.Status]
	redact(m, a.cfg.secrets())
	render := func(w io.Writer, format string, _ report.Options) error { return report.WriteMigration(w, format, m) }
	return errors.Join(
		sandbox.WriteBelow(job.Folder, migrationReport, func(w io.Writer) error { return report.WriteMigration(w, "markdown", m) }),
		a.writeRendered(render, a.cfg.format, outputs, a.checkout.untrusted),
		a.tellOfMigration(m, a.cfg),
	)
}

func (a *auditRun) migrationNotes(m *model.Migration, result *model.Result) (notes []string) {
	if len(result.Problems) > 0 {
		notes = append(notes, "The audit that this stands on is incomplete: "+result.Problems[0].String())
	}
	if m.Status == model.Fail {
		notes = append(notes, "A check starts from a fresh copy, so its command has to install the dependencies.")
	}
	if m.Next != model.Research && m.Next != model.Done && m.Stopped == "" {
		notes = append(notes, "Read "+migrate.PlanFile+" in the output folder.")
	}
	if m.Next != model.Done {
		notes = append(notes, "To go on, run again with --resume and the output folder.")
	}
	return notes
}

// tellOfMigration gives a workflow its summary and outputs.
func (p *program) tellOfMigration(m *model.Migration, cfg *config) error {
	if p.job == nil {
		return nil
	}
	redact(m, cfg.secrets())
	var summary strings.Builder
	if err := report.WriteMigration(&summary, "markdown", m); err != nil {
		return err
	}
	patches := slices.DeleteFunc(slices.Clone(m.Steps), func(step model.MigrationStep) bool { return !step.Finished || step.Patch == "" })
	return p.job.Finish(summary.String(), []github.Output{{Name: "status", Value: string(m.Status)}, {Name: "patches", Value: strconv.Itoa(len(patches))}})
}
