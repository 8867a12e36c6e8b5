package upgrade

import (
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

// stepFor describes moves that belong together, under the name of the package that the user knows best.
func (s *pySearch) stepFor(names []string, flaws map[string]*flawed) (made step, ok bool) {
	var edits []model.Edit
	var clears []*model.Finding
	var others []string
	lead, leadWeight, targets := "", -1, map[string]target{}
	for _, name := range names {
		specs, weight := slices.Clone(s.specs[name]), 0
		for i, spec := range specs {
			if spec.allows(s.old(name)) && !spec.allows(s.now(name)) {
				specs[i], weight = spec.raised(s.now(name)), len(flaws)*1000
				edits = append(edits, model.Edit{File: spec.file, Line: spec.line, Old: spec.lead + spec.text, New: spec.lead + specs[i].text})
			}
		}
		t := target{version: s.landing(name, specs)}
		if f := flaws[name]; f != nil {
			t = s.judge(f, t.version)
		}
		if weight += len(t.clears); weight > leadWeight {
			lead, leadWeight = name, weight
		}
		targets[name], clears = t, append(clears, t.clears...)
	}
	made = s.stepTo(model.Refresh, &flawed{Package: &s.lockfile.Packages[s.locked[lead]]}, targets[lead])
	made.clears = clears
	for _, name := range names {
		if name != lead {
			others = append(others, name+" "+targets[name].version)
			made.Breaking = made.Breaking || s.newStep(model.Refresh, name, s.old(name), targets[name].version, nil).Breaking
		}
	}
	if len(others) > 0 {
		made.warn("It also moves " + model.Enumerate(others) + ".")
	}
	if s.registry == nil {
		made.warn("What the new version needs of Python and of other packages, and whether they accept it, was not checked.")
	} else if len(targets[lead].left) > 0 && s.python != "" {
		made.warn("Only versions for Python " + strings.TrimSuffix(s.python, ".99") + " were considered.")
	}
	if len(edits) > 0 {
		made.Method = model.Bump
	}
	relock := s.relock(names)
	switch manifest := s.isPyManifest(s.pyFiles); {
	case manifest && s.hashed:
		// The hashes must change with the version, so no edit of one line will do.
		made.Command = s.command(append([]string{"hashin", "-r", "./" + path.Base(s.lockfile.Path)}, s.pins(names, "")...))
		return made, true
	case manifest && len(edits) == 0:
		made.pinnedIn = s.layers
		return made, len(s.layers) > 0
	case manifest && relock == "" && len(edits) == 1 && edits[0].File != s.lockfile.Path:
		made.Edit, made.pinnedIn = &edits[0], []string{edits[0].File}
		return made, true
	case !manifest && relock == "":
		made.warn("This file is generated: upgrade what it is made from, and generate it again.")
		return made, true
	case len(edits) == 1:
		made.Edit, edits = &edits[0], nil
	}
	made.Command = strings.Join(slices.DeleteFunc([]string{sedCommand(edits), relock}, func(c string) bool { return c == "" }), " && ")
	return made, true
}

// landing gives the version that a package ends up at. Some tools take no target, and go as high as they may.
func (s *pySearch) landing(name string, specs []pySpec) string {
	takesTarget := s.lockfile.Manager == model.ManagerPipTools || s.lockfile.Manager == model.ManagerUV || s.hashed
	if s.registry == nil || takesTarget && !s.lockfile.Resolved && !s.forked[name] {
		return s.now(name)
	}
	for _, v := range slices.Backward(s.installable(name)) {
		if !slices.ContainsFunc(specs, func(spec pySpec) bool { return spec.allows(s.now(name)) && !spec.allows(v) }) &&
			!slices.ContainsFunc(s.parents[name], func(parent string) bool { return !s.accepts(parent, name, v) }) {
			return v
		}
	}
	return s.now(name)
}

// pins gives a requirement for each package, after flag if there is one.
func (s *pySearch) pins(names []string, flag string) (words []string) {
	for _, name := range names {
		if flag != "" {
			words = append(words, flag)
		}
		switch {
		case s.forked[name]:
			words = append(words, name)
		case s.registry == nil && flag != "":
			// Unchecked targets may not fit each other, and no step must undo another.
			words = append(words, name+">="+s.now(name))
		default:
			words = append(words, name+"=="+s.now(name))
		}
	}
	return words
}

// relock gives the command that writes the lockfile again, or "" if there is none.
func (s *pySearch) relock(names []string) string {
	switch path.Base(s.lockfile.Path) {
	case "uv.lock":
		return s.command(append([]string{"uv", "lock"}, s.pins(names, "--upgrade-package")...))
	case "poetry.lock":
		return s.command(append([]string{"poetry", "update", "--lock"}, names...))
	case "pdm.lock":
		return s.command(append([]string{"pdm", "update", "--no-sync", "--update-reuse"}, names...))
	case "Pipfile.lock":
		return s.command([]string{"pipenv", "lock"})
	}
	if s.lockfile.Manager != model.ManagerPipTools && !strings.Contains(s.header, "pip compile") {
		return ""
	}
	var commands []string
	for _, file := range append(slices.DeleteFunc(slices.Clone(s.layers), func(file string) bool { return file == s.lockfile.Path }), s.lockfile.Path) {
		command := s.compileCommand(file, s.pins(names, "--upgrade-package"))
		if command == "" {
			return ""
		}
		commands = append(commands, command)
	}
	return strings.Join(commands, " && ")
}
