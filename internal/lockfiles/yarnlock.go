package lockfiles

import (
	"bytes"
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/version"
)

// yarnLock reads yarn.lock. In both of its formats an entry lists the descriptors, "name@range", that it answers.
type yarnLock struct {
	jsLock
	berry bool
	nodes map[yarnDescriptor]int
	// byName serves the descriptors that no entry lists.
	byName      map[string][]int
	needs       []yarnNeed
	resolutions map[string][]yarnResolution
	members     map[string]bool
	// workspaces holds the node of each project that Yarn 2 and later list, by its folder.
	workspaces map[string]int
}

type yarnDescriptor struct{ name, spec string }

type yarnNeed struct {
	yarnDescriptor
	from     int
	optional bool
}

// yarnResolution replaces the range that a parent, or anyone, asks for.
type yarnResolution struct{ parent, asked, spec string }

// maxYarnCandidates bounds the work for a descriptor that no entry lists.
const maxYarnCandidates = 64

func readYarnLock(f *file) error {
	projects := f.jsProjects(nil)
	// The whole of such a file would pass for the comment that opens it.
	if bytes.Count(f.text, []byte("\r")) > bytes.Count(f.text, []byte("\n")) {
		return errors.New("ends its lines with CR alone; save it with LF or CRLF")
	}
	size := bytes.Count(f.text, []byte("\n  version"))
	if err := document.CheckEntries(size, 0); err != nil {
		return err
	}
	lock := &yarnLock{
		file: f, graph: model.Graph{Nodes: make([]model.Package, 0, size)},
		berry: bytes.HasPrefix(f.text, []byte("__metadata:")) || bytes.Contains(f.text, []byte("\n__metadata:")),
		nodes: make(map[yarnDescriptor]int, size*3/2), byName: make(map[string][]int, size), needs: make([]yarnNeed, 0, size*5/2),
		resolutions: map[string][]yarnResolution{}, members: map[string]bool{}, workspaces: map[string]int{},
	}
	read, manager := lock.readClassic, model.ManagerYarn
	if lock.berry {
		read, manager = lock.readBerry, model.ManagerBerry
	}
	if err := read(); err != nil {
		return err
	}
	if len(lock.nodes) == 0 && projects[0].root == nil {
		return errors.New("lists no package and has no package.json beside it; the file may be truncated")
	}
	projects = f.withLocked(projects, slices.Sorted(maps.Keys(lock.workspaces)))
	for _, member := range projects[1:] {
		lock.members[member.workspace()] = true
	}
	lock.readResolutions(projects[0])
	lock.link(projects[0].root != nil)
	for _, project := range projects {
		lock.declareProject(project)
	}
	if projects[0].root == nil && len(lock.workspaces) == 0 {
		lock.declareOrphans()
	}
	f.emit(f.path, model.NPM, manager, &lock.graph)
	return nil
}

// yarnDescriptors yields the descriptors of an entry's header.
func yarnDescriptors(header string) iter.Seq[yarnDescriptor] {
	return func(yield func(yarnDescriptor) bool) {
		for text := range strings.SplitSeq(header, ",") {
			if !yield(newYarnDescriptor(model.CutLabel(strings.Trim(text, `" `)))) {
				return
			}
		}
	}
}

// newYarnDescriptor drops what Yarn adds to a range as the manifest spells it.
func newYarnDescriptor(name, spec string) yarnDescriptor {
	spec, _, _ = strings.Cut(spec, "::")
	return yarnDescriptor{name, strings.TrimSpace(strings.TrimPrefix(spec, "npm:"))}
}

func (l *yarnLock) index(header string, node int) {
	for descriptor := range yarnDescriptors(header) {
		l.nodes[descriptor] = node
		if known := l.byName[descriptor.name]; node != unusable && len(known) < maxYarnCandidates && !slices.Contains(known, node) {
			l.byName[descriptor.name] = append(known, node)
		}
	}
}

func (l *yarnLock) readResolutions(top jsProject) {
	for _, entry := range top.root.Children("resolutions") {
		parents, last := cutJSPath(entry.Key)
		_, parent := cutJSPath(parents)
		parent, _ = model.CutLabel(strings.TrimPrefix(parent, "**"))
		asked := newYarnDescriptor(model.CutLabel(last))
		if known := l.resolutions[asked.name]; len(known) < maxYarnCandidates {
			l.resolutions[asked.name] = append(known, yarnResolution{parent, asked.spec, entry.Text()})
		}
	}
}

func (l *yarnLock) link(hasManifest bool) {
	var missing []string
	for _, need := range l.needs {
		if need.from == unusable {
			continue
		}
		to, found := l.find(l.graph.Nodes[need.from].Name, need.yarnDescriptor)
		// Without the manifest its resolutions are unknown, so any version of the name may be meant.
		if candidates := l.byName[need.name]; !found && !hasManifest && len(candidates) > 0 {
			to, found = candidates[0], true
		}
		if found {
			l.addEdge(need.from, to, need.spec)
		} else if !need.optional && jsSpecSource(need.spec) == model.Registry {
			missing = append(missing, need.name)
		}
	}
	l.lacks("another of its entries", missing)
}

func (l *yarnLock) declareProject(project jsProject) {
	if node, listed := l.workspaces[project.dir]; listed && node != unusable {
		own := &l.graph.Nodes[node]
		if project.root == nil {
			// The lockfile does not tell development dependencies from the others.
			for _, edge := range own.Dependencies {
				l.graph.Nodes[edge.To].Direct = true
			}
			return
		}
		own.Dependencies, own.Scope = nil, model.Prod
	}
	// Yarn installs no peers.
	requests := slices.DeleteFunc(project.requests(), func(r jsRequest) bool { return r.Group == "peerDependencies" })
	parent := project.root.Text("name")
	l.declare(project, requests, func(r jsRequest) (int, bool) { return l.find(parent, newYarnDescriptor(r.name, r.Range)) })
}

// find gives the entry that answers a descriptor of parent.
func (l *yarnLock) find(parent string, wanted yarnDescriptor) (int, bool) {
	node, listed := l.nodes[wanted]
	// Classic lists a replaced range under its replacement; later versions list the replacement alone.
	if listed && !l.berry {
		return node, true
	}
	for _, r := range l.resolutions[wanted.name] {
		if (r.parent == "" || r.parent == parent) && (r.asked == "" || r.asked == wanted.spec) {
			if node, found := l.nodes[newYarnDescriptor(wanted.name, r.spec)]; found {
				return node, true
			}
		}
	}
	switch {
	case listed:
		return node, true
	case l.members[wanted.name]:
		return unusable, true
	}
	return l.findByRange(wanted)
}

// findByRange stands in for Yarn, which keeps a locked version that a reworded range allows.
func (l *yarnLock) findByRange(wanted yarnDescriptor) (int, bool) {
	candidates := l.byName[wanted.name]
	if len(candidates) == 0 {
		return 0, false
	}
	if strings.HasPrefix(wanted.spec, "catalog:") {
		request := jsRequest{name: wanted.name, Range: wanted.spec}
		l.catalogs.expand(&request)
		if node, found := l.nodes[newYarnDescriptor(wanted.name, request.Range)]; found {
			return node, true
		}
		return candidates[0], true
	}
	allowed, _ := version.ParseRange(model.NPM, wanted.spec) // What is no range allows nothing.
	for _, node := range slices.Backward(candidates) {
		if p := &l.graph.Nodes[node]; allowed.Allows(p.Version) || p.Source != model.Registry && p.Source == jsSpecSource(wanted.spec) {
			return node, true
		}
	}
	return 0, false
}
