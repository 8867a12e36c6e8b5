package maven

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/version"
)

func isRange(request string) bool {
	return strings.HasPrefix(request, "[") || strings.HasPrefix(request, "(")
}

// pinned gives the one version that a request can mean, if there is only one.
func pinned(request string) (string, bool) {
	if strings.HasPrefix(request, "[") && strings.HasSuffix(request, "]") && !strings.Contains(request, ",") {
		return strings.TrimSpace(request[1 : len(request)-1]), true
	}
	return request, !isRange(request) && request != "LATEST" && request != "RELEASE"
}

func isSnapshot(v string) bool { return strings.HasSuffix(v, "-SNAPSHOT") }

// allows reports whether a range, LATEST or RELEASE admits a version.
func allows(request, v string) bool {
	if !isRange(request) {
		return request == "LATEST" || request == "RELEASE" && !isSnapshot(v)
	}
	parsed, err := version.ParseRange(model.Maven, request)
	return err == nil && parsed.Allows(v)
}

func allowedByAll(ranges []string, v string) bool {
	return !slices.ContainsFunc(ranges, func(r string) bool { return !allows(r, v) })
}

// errOutOfRange says that a request has to give way to the ranges of others.
var errOutOfRange = errors.New("no version satisfies every range that asks for it")

// choose gives the highest version that a request and all of ranges admit.
func (b *builder) choose(request coordinates, ranges []string) (string, error) {
	if v, ok := pinned(request.version); ok {
		if !allowedByAll(ranges, v) {
			return "", errOutOfRange
		}
		return v, nil
	}
	known, err := b.versions(request)
	if err != nil {
		return "", fmt.Errorf("the version is not pinned: %w", err)
	}
	known = slices.DeleteFunc(known, func(v string) bool { return !allows(request.version, v) })
	if len(known) == 0 {
		return "", errors.New("no published version is in this range")
	}
	known = slices.DeleteFunc(known, func(v string) bool { return !allowedByAll(ranges, v) })
	if len(known) == 0 {
		return "", errOutOfRange
	}
	return slices.MaxFunc(known, func(a, b string) int { return version.Compare(model.Maven, a, b) }), nil
}

// versions lists the published versions of an artifact and that of a sibling module.
func (b *builder) versions(c coordinates) ([]string, error) {
	var known []string
	for _, m := range b.tree.byName[c.name()] {
		if m.reactor == b.reactor && allows(c.version, m.version) {
			known = append(known, m.version)
		}
	}
	published, err := b.remote.versions(c.name())
	if err != nil && known == nil {
		return nil, err
	}
	return append(known, published...), nil
}
