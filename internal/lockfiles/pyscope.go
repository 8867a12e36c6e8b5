package lockfiles

import (
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/lazy"
	"github.com/org/agent-audit/internal/model"
)

var pyDevWord = lazy.Regexp(`(?i)(^|[^a-z])(dev|devel|develop|development|local|tests?|testing|lint|linters?|linting|docs?|ci|quality|typing(\.txt|\.in|$)|mypy|tox|coverage)($|[^a-z])`)

// namesDevelopment reports whether the name of a file or an extra says that it does not ship.
func namesDevelopment(name string) bool {
	return pyDevWord().MatchString(name)
}

// isDevGroup judges a dependency group: these are for development, unless named for the opposite.
func isDevGroup(name string) bool {
	return !slices.Contains([]string{"main", "default", "packages", "prod", "production"}, strings.ToLower(name))
}

func scopeOf(dev bool) model.Scope {
	if dev {
		return model.Dev
	}
	return model.Prod
}

// groupsScope is empty when no group is given.
func groupsScope(groups []string) model.Scope {
	if len(groups) == 0 {
		return ""
	}
	return scopeOf(!slices.ContainsFunc(groups, func(group string) bool { return !isDevGroup(group) }))
}
