package advisory

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/version"
)

// extent is the set of a package's versions that a record affects.
type extent struct {
	ecosystem model.Ecosystem
	intervals []interval
	// listed holds the versions named one by one, each ended by a newline. There can be thousands.
	listed string
}

// interval is a run of affected versions. An empty bound is no bound.
type interval struct {
	// order is the ecosystem whose version order applies.
	order     model.Ecosystem
	from, to  string
	inclusive bool
	// fix is the version that the record names as the cure, if any.
	fix string
}

func (i *interval) contains(v string) bool {
	return i.reaches(v) && (i.from == "" || version.Compare(i.order, i.from, v) <= 0)
}

// reaches reports whether v is within the upper bound.
func (i *interval) reaches(v string) bool {
	if i.to == "" {
		return true
	}
	order := version.Compare(i.order, v, i.to)
	return order < 0 || order == 0 && i.inclusive
}

func (e *extent) contains(v string) bool {
	v = published(e.ecosystem, v)
	for i := range e.intervals {
		if e.intervals[i].contains(v) {
			return true
		}
	}
	for rest := e.listed; rest != ""; {
		var listed string
		listed, rest, _ = strings.Cut(rest, "\n")
		if sameDigits(listed, v) && version.Compare(e.ecosystem, listed, v) == 0 {
			return true
		}
	}
	return false
}

// published gives the version that advisories know: a Python build such as 2.1.0+cpu has the flaws of 2.1.0.
func published(ecosystem model.Ecosystem, v string) string {
	if ecosystem == model.PyPI {
		v, _, _ = strings.Cut(v, "+")
	}
	return v
}

// sameDigits cheaply rules out most unequal versions: however one version is spelled, it has the
// same digits, zeros and build metadata aside.
func sameDigits(a, b string) bool {
	for {
		var x, y byte
		x, a = nextDigit(a)
		y, b = nextDigit(b)
		if x != y || x == 0 {
			return x == y
		}
	}
}

func nextDigit(s string) (digit byte, rest string) {
	for i := 0; i < len(s) && s[i] != '+'; i++ {
		if '1' <= s[i] && s[i] <= '9' {
			return s[i], s[i+1:]
		}
	}
	return 0, ""
}

// add takes in the ranges and versions of one entry.
func (e *extent) add(affected *osvAffected) {
	first := len(e.intervals)
	for _, r := range affected.Ranges {
		switch {
		case r.Type == "SEMVER" && (e.ecosystem == model.PyPI || e.ecosystem == model.Maven):
			e.intervals = append(e.intervals, intervalsOf(model.NPM, r.Events)...)
		case r.Type == "SEMVER" || r.Type == "ECOSYSTEM":
			e.intervals = append(e.intervals, intervalsOf(e.ecosystem, r.Events)...)
		}
	}
	versions := affected.Versions
	for i := first; i < len(e.intervals); i++ {
		if open := &e.intervals[i]; open.closeAt(affected.Database.Value.LastKnown) {
			// OSV lists every version that the open range seemed to cover.
			versions = slices.DeleteFunc(slices.Clone(versions), func(v string) bool { return !open.reaches(v) })
		}
	}
	if len(versions) > 0 {
		e.listed += strings.Join(versions, "\n") + "\n"
	}
}

// closeAt ends an open interval at a bound such as "<= 1.2", which GitHub gives when it names no fix.
func (i *interval) closeAt(lastKnown string) bool {
	bound, ok := strings.CutPrefix(lastKnown, "<")
	if !ok || i.to != "" {
		return false
	}
	closed := *i
	bound, closed.inclusive = strings.CutPrefix(bound, "=")
	closed.to = strings.TrimSpace(bound)
	if closed.to == "" || i.from != "" && !closed.reaches(i.from) {
		return false
	}
	*i = closed
	return true
}

// intervalsOf plays a range's events in version order.
func intervalsOf(order model.Ecosystem, events []osvEvent) []interval {
	var intervals []interval
	open := false
	for _, event := range sortEvents(order, events) {
		last := len(intervals) - 1
		switch {
		case event.Introduced != "":
			if !open {
				intervals = append(intervals, interval{order: order, from: event.version()})
			}
		case open:
			intervals[last].to, intervals[last].inclusive, intervals[last].fix = event.version(), event.Fixed == "", event.Fixed
		case last >= 0:
			intervals[last].fix = cmp.Or(intervals[last].fix, event.Fixed)
		}
		open = event.Introduced != ""
	}
	if limit := highestLimit(order, events); limit != "" {
		for i := range intervals {
			if intervals[i].reaches(limit) {
				intervals[i].to, intervals[i].inclusive = limit, false
			}
		}
	}
	return intervals
}

// version is where the event lies; it is empty for the start of time and for a limit.
func (e osvEvent) version() string {
	if e.Introduced == "0" {
		return ""
	}
	return cmp.Or(e.Introduced, e.Fixed, e.LastAffected)
}

// sortEvents orders all events but limits. Where one interval is fixed and another starts, the fix
// comes first; so an interval that is fixed where it starts is dropped, lest it stay open.
func sortEvents(order model.Ecosystem, events []osvEvent) []osvEvent {
	var sorted []osvEvent
	for i := 0; i < len(events); i++ {
		switch event := events[i]; {
		case event.Introduced != "" && i+1 < len(events) && events[i+1].Fixed == event.Introduced:
			i++
		case event.Introduced != "" && event.Fixed+event.LastAffected != "":
			// The schema wants two events here, but the meaning is plain.
			sorted = append(sorted, osvEvent{Introduced: event.Introduced}, osvEvent{Fixed: event.Fixed, LastAffected: event.LastAffected})
		case event.Introduced != "" || event.version() != "":
			sorted = append(sorted, event)
		}
	}
	slices.SortStableFunc(sorted, func(a, b osvEvent) int {
		if a.version() == "" || b.version() == "" {
			return cmp.Compare(a.version(), b.version())
		}
		return cmp.Or(version.Compare(order, a.version(), b.version()), cmp.Compare(b.Fixed, a.Fixed))
	})
	return sorted
}

// highestLimit gives the version that everything affected is below, if there is one.
func highestLimit(order model.Ecosystem, events []osvEvent) string {
	highest := ""
	for _, event := range events {
		if event.Limit == "*" {
			return ""
		}
		if event.Limit != "" && (highest == "" || version.Compare(order, event.Limit, highest) > 0) {
			highest = event.Limit
		}
	}
	return highest
}

// Fix gives the lowest version above the release that one of its records names as fixed and none
// of them affects, spelled as the package manager spells it. It is empty when there is none.
func Fix(release model.Release, records []*Record) string {
	best := ""
	for _, record := range records {
		for _, interval := range record.extent.intervals {
			fix := interval.fix
			if fix != "" && version.Compare(interval.order, fix, release.Version) > 0 &&
				(best == "" || version.Compare(release.Ecosystem, fix, best) < 0) &&
				!slices.ContainsFunc(records, func(r *Record) bool { return r.Affects(fix) }) {
				best = fix
			}
		}
	}
	if best == "" || release.Ecosystem != model.Go {
		return best
	}
	const incompatible = "+incompatible"
	if strings.HasSuffix(release.Version, incompatible) && !strings.Contains(best, "+") {
		best += incompatible
	}
	return "v" + strings.TrimPrefix(best, "v")
}
