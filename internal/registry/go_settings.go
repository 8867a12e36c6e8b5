package registry

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/org/agent-audit/internal/model"
)

type goSettings struct {
	// proxies leave out "direct": it would fetch from hosts that the scanned repository names.
	proxies                          []endpoint
	private, noProxy, noSumDB, sumDB string
	err                              error
}

func (s *Settings) readGo() *goSettings {
	file := cmp.Or(s.read(s.inConfigHome("go", "env")), s.read(s.inMacConfigHome("go", "env")))
	if path := s.getenv("GOENV"); path != "" {
		file = s.read(path)
	}
	get := func(name string) string {
		_, rest, _ := strings.Cut("\n"+file, "\n"+name+"=")
		value, _, _ := strings.Cut(rest, "\n")
		return cmp.Or(s.getenv(name), strings.TrimSpace(value))
	}
	g := &goSettings{private: get("GOPRIVATE"), noSumDB: get("GONOSUMDB"), sumDB: get("GOSUMDB")}
	if g.noProxy = get("GONOPROXY"); s.options.GoProxy == "" {
		g.noProxy = cmp.Or(g.noProxy, g.private)
	}
	list := cmp.Or(s.options.GoProxy, get("GOPROXY"), s.publicURL(model.Go))
	for address := range strings.FieldsSeq(strings.NewReplacer(",", " ", "|", " ").Replace(list)) {
		if address == "direct" || address == "off" {
			break
		}
		if !strings.Contains(address, "://") {
			address = "https://" + address
		}
		e, err := newEndpoint(address, "a Go module proxy", s.publicURL(model.Go))
		g.proxies, g.err = append(g.proxies, s.withNetrc(e)), cmp.Or(g.err, err)
	}
	return g
}

func (g *goSettings) proxiesOf(name string) ([]endpoint, error) {
	switch {
	case g.err != nil:
		return nil, g.err
	case module.MatchPrefixPatterns(g.noProxy, name):
		return nil, fmt.Errorf("%w: GOPRIVATE or GONOPROXY keeps it from every proxy", ErrPrivate)
	case g.proxies == nil:
		return nil, errors.New("GOPROXY names no proxy: set go-proxy")
	}
	return g.proxies, nil
}

func (g *goSettings) child(patterns []privatePattern) child {
	private := []string{g.private}
	for _, p := range patterns {
		if p.ecosystem == "" || p.ecosystem == model.Go {
			private = append(private, anyCase(p.glob))
		}
	}
	var proxies []string
	for _, e := range g.proxies {
		proxies = append(proxies, e.withLogin())
	}
	noProxy := []string{g.noProxy}
	if slices.ContainsFunc(g.proxies, isPublic) {
		noProxy = append(noProxy, private...)
	}
	list := func(items []string, empty string) string {
		return cmp.Or(strings.Trim(strings.Join(items, ","), ","), empty)
	}
	return child{err: g.err, env: []string{
		"GOPROXY=" + list(proxies, "off"), "GONOPROXY=" + list(noProxy, "none"), "GOVCS=*:off",
		"GOSUMDB=" + g.sumDB, "GONOSUMDB=" + list(append(private, g.noSumDB), "none"),
	}}
}

// anyCase makes go, which heeds letter case, match what Private matches.
func anyCase(glob string) string {
	if strings.ContainsAny(glob, `[\`) {
		return glob
	}
	var text strings.Builder
	for letter := range strings.SplitSeq(glob, "") {
		if lower, upper := strings.ToLower(letter), strings.ToUpper(letter); lower != upper {
			letter = "[" + lower + upper + "]"
		}
		text.WriteString(letter)
	}
	return text.String()
}
