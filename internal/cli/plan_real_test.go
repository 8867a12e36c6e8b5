package cli

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/advisory/osvtest"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

// planTrial follows a plan as its reader would: it scans, takes each step with the real package
// manager, and scans again.
type planTrial struct {
	*user
	// project is changed in place.
	project string
	// flags are for both scans; they name the advisories and registries.
	flags []string
}

// planOutcome compares what a plan promised with what following it did.
type planOutcome struct {
	before, after *model.Result
	promised      int
	// missed are the promised findings that are still there.
	missed []string
}

func (p planTrial) scan() *model.Result {
	p.t.Helper()
	feeds := osvtest.New(p.t)
	return p.run(append([]string{"scan", p.project, "--kev-url", feeds.KEVURL(), "--epss-url", feeds.EPSSURL(), "--format", "json", "--native", "off"}, p.flags...)...).result()
}

// shell runs a command line in the project, with the user's environment.
func (p planTrial) shell(line string) {
	p.t.Helper()
	command := exec.Command("sh", "-c", line)
	command.Dir, command.Env = p.project, append([]string{"HOME=" + p.home}, p.env...)
	if output, err := command.CombinedOutput(); err != nil {
		p.t.Errorf("%s: %v\n%s", line, err, output[max(0, len(output)-1500):])
	}
}

func (p planTrial) edit(edit *model.Edit) {
	p.t.Helper()
	file := filepath.Join(p.project, edit.File)
	lines := strings.SplitAfter(testkit.Read(p.t, file), "\n")
	switch {
	case edit.Line == 0:
		lines = append(lines, edit.New+"\n")
	case edit.Old == "":
		lines = slices.Insert(lines, edit.Line-1, edit.New+"\n")
	case strings.Contains(lines[edit.Line-1], edit.Old):
		lines[edit.Line-1] = strings.Replace(lines[edit.Line-1], edit.Old, edit.New, 1)
	default:
		p.t.Errorf("%s:%d does not hold %q", edit.File, edit.Line, edit.Old)
	}
	testkit.Must(p.t, os.WriteFile(file, []byte(strings.Join(lines, "")), 0o600))
}

func (p planTrial) follow() planOutcome {
	p.t.Helper()
	o := planOutcome{before: p.scan()}
	for _, step := range o.before.Upgrades {
		p.t.Logf("%s %s %s -> %s (%d): %s", step.Method, step.Package, step.From, step.To, step.Findings, step.Command)
		if step.Edit != nil {
			p.edit(step.Edit)
		}
		p.shell(step.Command)
	}
	o.after = p.scan()
	if len(o.after.Problems) > len(o.before.Problems) {
		p.t.Errorf("the project can no longer be read in full: %v", o.after.Problems)
	}
	for _, f := range o.before.Findings {
		label := f.Package + "@" + f.Version
		if slices.ContainsFunc(o.before.Upgrades, func(step model.Upgrade) bool {
			return step.Serves(f.Lockfile) && slices.Contains(step.Clears, f.ID) && slices.Contains(step.Fixes, label)
		}) {
			if o.promised++; o.remains(f) {
				o.missed = append(o.missed, f.Lockfile+" "+label+" "+f.ID)
			}
		}
	}
	return o
}

// remains reports whether a flaw is still in the same version of its package, or in one that was not there before.
func (o planOutcome) remains(f model.Finding) bool {
	same := func(g model.Finding) bool {
		return g.Lockfile == f.Lockfile && g.Package == f.Package && slices.Contains(g.IDs(), f.ID)
	}
	return slices.ContainsFunc(o.after.Findings, func(now model.Finding) bool {
		return same(now) && (now.Version == f.Version ||
			!slices.ContainsFunc(o.before.Findings, func(was model.Finding) bool { return same(was) && was.Version == now.Version }))
	})
}

// AGENT_AUDIT_PLAN_PROJECTS lists folders, as PATH does, in place of one quick project of the corpus. Each
// is copied, and its plan followed with the package managers and registries of whoever runs the test.
// The scans get the flags in AGENT_AUDIT_PLAN_FLAGS: a registry's mirror on loopback, or by default --offline.
func TestPlanOnRealProjects(t *testing.T) {
	t.Parallel()
	projects := filepath.SplitList(os.Getenv("AGENT_AUDIT_PLAN_PROJECTS"))
	if len(projects) == 0 {
		testkit.Tool(t, "go")
		projects = []string{testkit.Shared(t, "corpus", "gin-gonic-gin")}
	}
	for _, project := range projects {
		t.Run(filepath.Base(project), func(t *testing.T) {
			t.Parallel()
			trial := planTrial{newUser(t, os.Environ()...), t.TempDir(), []string{"--db", testkit.Shared(t, "advisories")}}
			trial.flags = append(trial.flags, strings.Fields(cmp.Or(os.Getenv("AGENT_AUDIT_PLAN_FLAGS"), "--offline"))...)
			testkit.Must(t, os.CopyFS(trial.project, os.DirFS(project)))
			o := trial.follow()
			cleared := o.promised - len(o.missed)
			t.Logf("%d findings, %d steps, %d promised, %d cleared, %d findings afterwards\nmissed: %s",
				len(o.before.Findings), len(o.before.Upgrades), o.promised, cleared, len(o.after.Findings), strings.Join(o.missed, "\n"))
			if o.promised == 0 || cleared*100 < o.promised*95 {
				t.Error("the plan cleared less than 95% of what it promised")
			}
		})
	}
}
