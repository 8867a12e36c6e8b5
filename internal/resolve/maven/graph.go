package maven

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	maxNodes       = 20_000
	maxRelocations = 16
	maxRounds      = 100
)

// node is one request for an artifact. The nearest request for each file wins.
type node struct {
	dependency
	// from is the winner that asks; it is nil for the project's own dependencies.
	from *node
	// request is the version as asked for, which may be a range.
	request string
	// scopeManaged says that the project sets the scope, wherever the request comes from.
	scopeManaged bool
	local        bool
}

func (n *node) root() *node {
	for n.from != nil {
		n = n.from
	}
	return n
}

// excludes reports whether the path to a node, itself included, shuts an artifact out.
func (n *node) excludes(c coordinates) bool {
	for ; n != nil; n = n.from {
		for _, e := range n.exclusions {
			if (e.group == "*" || e.group == c.group) && (e.artifact == "*" || e.artifact == c.artifact) {
				return true
			}
		}
	}
	return false
}

// walk finds a project's graph breadth first, so that the first request seen is the nearest,
// and only the POMs of winners are fetched.
type walk struct {
	*builder
	management *management
	// ranges are binding: a version outside them loses however near it is.
	ranges map[key][]string

	requests []*node
	winners  map[key]*node
	claimed  map[key]bool
	faults   []fault
	// floating says that a version was chosen from what is published today.
	floating bool
	// again says that a range turned up which a winner does not satisfy.
	again           bool
	hasRepositories bool
}

func (b *builder) walk(p *project) *walk {
	if len(p.dependencies) == 0 && p.orphaned == nil {
		return &walk{builder: b}
	}
	m, ranges := b.management(p), map[key][]string{}
	direct := m.complete(p.dependencies)
	for round := 1; ; round++ {
		w := &walk{builder: b, management: m, ranges: ranges, winners: map[key]*node{}, claimed: map[key]bool{}, hasRepositories: p.hasRepositories}
		if m.gap != nil {
			w.faults = []fault{{at: m.gapAt, err: m.gap}}
		}
		w.run(direct)
		if w.again && round == maxRounds {
			w.faults = append(w.faults, fault{err: fmt.Errorf("the version ranges do not settle in %d rounds", maxRounds)})
		}
		if !w.again || round == maxRounds {
			return w
		}
	}
}

func (w *walk) run(direct []*dependency) {
	for _, d := range direct {
		w.ask(nil, d)
	}
	var outOfRange []*node
	for i := 0; i < len(w.requests); i++ { //nolint:intrange // The list grows on the way.
		if len(w.winners) >= maxNodes {
			w.faults = append(w.faults, fault{err: fmt.Errorf("the graph has more than %d artifacts", maxNodes)})
			return
		}
		n := w.requests[i]
		if err := w.settle(n); errors.Is(err, errOutOfRange) {
			outOfRange = append(outOfRange, n)
		} else if err != nil {
			w.fail(n, err)
		}
	}
	for _, n := range outOfRange {
		if w.winners[n.file()] == nil {
			w.fail(n, fmt.Errorf("%w: %s", errOutOfRange, strings.Join(w.ranges[n.file()], " and ")))
		}
	}
}

func (w *walk) fail(n *node, err error) {
	w.faults = append(w.faults, fault{n.root().declared, n.coordinates, err})
}

// ask queues a request and starts to fetch its POM if it is likely to win.
func (w *walk) ask(from *node, d *dependency) {
	n := &node{dependency: *d, from: from}
	if !w.manage(n) {
		return
	}
	w.requests = append(w.requests, n)
	if k, c := n.file(), n.coordinates; !w.claimed[k] && n.scope != "system" {
		w.claimed[k] = true
		w.fetchAhead(func() { _, _ = w.describe(c) })
	}
}

// manage applies the project's management, which overrules what transitive dependencies ask for.
// It reports false when the version is unknown because part of the management is.
func (w *walk) manage(n *node) bool {
	entry, at := w.management.find(&n.dependency)
	if entry == nil {
		return n.from == nil || w.management.gap == nil
	}
	n.exclusions = slices.Concat(n.exclusions, entry.exclusions)
	if n.from != nil && entry.version != "" {
		n.version, n.origin = entry.version, at
	}
	if n.from != nil && entry.scope != "" {
		n.scope, n.scopeManaged = entry.scope, true
	}
	return true
}

// settle decides whether a request wins and, if so, queues what it needs.
func (w *walk) settle(n *node) error {
	var formerly []key
	for range maxRelocations {
		wins, err := w.compete(n)
		if err != nil {
			return err
		}
		var found *descriptor
		if wins && n.scope != "system" {
			found, err = w.describe(n.coordinates)
		}
		if to, moved := found.movedTo(n.coordinates); moved {
			formerly = append(formerly, n.file())
			if w.relocate(n, to) {
				continue
			}
			return nil
		}
		if wins {
			err = w.win(n, found, err)
		}
		for _, k := range formerly {
			w.winners[k] = w.winners[n.file()]
		}
		return err
	}
	return errors.New("its relocations form a loop")
}

// compete reports whether a request is the first acceptable one for its file, and gives it its version.
func (w *walk) compete(n *node) (bool, error) {
	k := n.file()
	n.request = n.version
	winner := w.winners[k]
	if isRange(n.request) && !unexpanded(n.request) && !slices.Contains(w.ranges[k], n.request) {
		w.ranges[k] = append(w.ranges[k], n.request)
		w.again = w.again || winner != nil && !allows(n.request, winner.version)
	}
	if winner != nil {
		return false, nil
	}
	if err := checkCoordinates(n.coordinates); err != nil && !w.inReactor(n.coordinates) {
		// The request still wins: a farther one must not lend it a version.
		w.winners[k] = &node{}
		return false, err
	}
	chosen, err := w.choose(n.coordinates, w.ranges[k])
	if err != nil {
		if !errors.Is(err, errOutOfRange) {
			w.winners[k] = &node{}
		}
		return false, err
	}
	_, fixed := pinned(n.request)
	n.version, w.floating = chosen, w.floating || !fixed
	return true, nil
}

func (w *walk) inReactor(c coordinates) bool {
	return slices.ContainsFunc(w.tree.byName[c.name()], func(m *module) bool {
		return m.reactor == w.reactor && m.version == c.version
	})
}

// relocate gives a request its new coordinates, and reports whether it still stands under them.
func (w *walk) relocate(n *node, to coordinates) bool {
	renamed := to.name() != n.name()
	n.coordinates = to
	if renamed && (n.from.excludes(to) || !w.manage(n)) {
		n.coordinates = coordinates{}
		return false
	}
	return true
}

// win records a winner, whose POM may be missing, and queues its dependencies.
func (w *walk) win(n *node, found *descriptor, err error) error {
	w.winners[n.file()] = n
	if found == nil {
		return err
	}
	// Offline, a release that only has a namesake in the tree may be the published one, and is checked as such.
	n.local = found.pom.path != "" && (w.remote != nil || isSnapshot(n.version) || w.inReactor(n.coordinates))
	w.hasRepositories = w.hasRepositories || found.hasRepositories
	switch n.kind {
	case "war", "ear", "rar", "par":
		// These hold their dependencies, so Maven does not pass them on.
		return nil
	}
	for _, d := range found.dependencies {
		if d.scope != "test" && d.scope != "provided" && !strings.EqualFold(d.optional, "true") && !n.excludes(d.coordinates) {
			w.ask(n, d)
		}
	}
	return found.gap
}
