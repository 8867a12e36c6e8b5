package report

import (
	"regexp"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

func TestThePageHoldsEveryPart(t *testing.T) {
	testkit.Contains(t, render(t, "html", sample(), Options{}),
		"<strong>Incomplete:</strong> 1 problem left part unaudited", "svc/pom.xml:31", "the registry answered 503",
		"Upgrade webby 4.17.1 → 5.0.1", "(cd ./web &amp;&amp; npm install webby@5.0.1)", "fetchy@2.0.0 › formkit@1.0.0 › querykit@6.7.0",
		"used through webby, imported at web/app.js:1", "querykit.parse(text)", "the budget is spent", "<h5>Impact</h5>",
		"zipper 0.5.0", "Use the built-in fetch", "pip-audit 2.9.0", "as of 2026-06-01", "examples are not resolved")
	testkit.Contains(t, render(t, "html", pullRequest(), Options{}),
		"main at ab12ab12ab12", "the base&#39;s policy applies", newUncheckedTitle, "GHSA-4444", "1.0.0 → 1.1.0", "Already in the base", "Only our own archives")
	testkit.Contains(t, renderFleet(t, "html", sampleFleet(), Options{}),
		"of 3 results, 1 failed, 1 incomplete, 1 passed", "results/blog.json", "acme/api/web/package-lock.json", "acme/api, acme/shop", "npm install webby@5.0.1")
}

func TestEveryLinkLeadsToOnePlaceOnThePageOrToOSV(t *testing.T) {
	fleet := sampleFleet()
	fleet.Results = append(fleet.Results, named("acme/copy", sample()), named("acme/change", pullRequest()))
	for _, page := range []string{render(t, "html", sample(), Options{}), render(t, "html", pullRequest(), Options{}), renderFleet(t, "html", fleet, Options{})} {
		_, body, _ := strings.Cut(page, "<body>")
		links := regexp.MustCompile(`href="([^"]*)"`).FindAllStringSubmatch(body, -1)
		if len(links) < 5 {
			t.Errorf("only %d links", len(links))
		}
		for _, link := range links {
			id, inPage := strings.CutPrefix(link[1], "#")
			if inPage && strings.Count(body, ` id="`+id+`"`) != 1 || !inPage && !strings.HasPrefix(id, "https://osv.dev/vulnerability/") {
				t.Errorf("stray link %s", link[1])
			}
		}
	}
}

func TestAnAdvisoryIsQuotedOnce(t *testing.T) {
	r := sample()
	r.Advisories = []model.Advisory{{ID: "GHSA-aaaa-bbbb-cccc", Details: "## Proof\r\n\r\n```js\r\n# a <b>\r\n\r\nc\r\n```\r\nSee [this](https://evil.example).\r\nOr `a<b` and `c."}}
	const want = "<h5>Proof</h5><pre>\n# a &lt;b&gt;\n\nc</pre><p>See [this](https://evil.example).\nOr <code>a&lt;b</code> and `c.\n</p>"
	testkit.Equal(t, strings.Count(render(t, "html", r, Options{}), want), 1)
}

func TestAnUntouchedChangeClaimsNoMoreThanItRead(t *testing.T) {
	r := resultOf(existing(flaw("OLD-1", "a", "1.0.0", model.High, "", "")))
	r.Base = &model.Comparison{Untouched: true}
	page := render(t, "html", r, Options{})
	testkit.Contains(t, page, "this change touches no dependency")
	testkit.Equal(t, strings.Contains(page, "OLD-1"), false)
	testkit.Equal(t, len(bomOf(t, r).Compositions), 1)
}
