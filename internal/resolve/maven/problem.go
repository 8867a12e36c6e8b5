package maven

import (
	"errors"
	"fmt"
	"strings"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/registry"
)

const maxFaultsNamed = 4

// fault is something that could not be resolved, with the place that leads to it.
type fault struct {
	at place
	// artifact is empty for a fault of the project itself.
	artifact coordinates
	err      error
}

// problem sums up the faults of a POM, of which there is at least one, and says what to do.
func (w *walk) problem(p *pom) model.Problem {
	var named []string
	var unversioned, unopened int
	gap := w.management.gap
	for _, f := range w.faults {
		switch {
		case f.artifact == coordinates{}:
			named = append(named, f.err.Error())
		case gap != nil && errors.Is(f.err, errNoVersion):
			unversioned++
		case gap != nil && f.err.Error() == gap.Error():
			// A sibling lacks the same parent or BOM.
		case f.err == errOffline: //nolint:errorlint // A wrapped one says more, and is named.
			unopened++
		default:
			named = append(named, strings.TrimSuffix(f.artifact.String(), ":")+": "+f.err.Error())
		}
	}
	if more := len(named) - maxFaultsNamed; more > 0 {
		named = append(named[:maxFaultsNamed], fmt.Sprintf("and %d more", more))
	}
	if unversioned > 0 {
		named = append(named, fmt.Sprintf("version unresolved for %d of the dependencies", unversioned))
	}
	if unopened > 0 {
		named = append(named, "transitive dependencies are not resolved offline")
	}
	return model.Problem{Path: p.path, Line: p.lineOf(w.faults[0].at), Message: strings.Join(named, "; ") + w.advice()}
}

func (w *walk) advice() string {
	const flag = "--maven-repository (input maven-repository)"
	for _, f := range w.faults {
		switch missing := errors.Is(f.err, registry.ErrNotFound); {
		case errors.Is(f.err, errOffline):
			return ". Scan without --offline to resolve this POM"
		case missing && w.hasRepositories:
			return ". Repositories that a POM names are never asked: pass the one it needs with " + flag
		case missing:
			return ". If another repository has it, pass that with " + flag
		}
	}
	return ""
}
