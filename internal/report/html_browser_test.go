package report

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

// tab is a page in Chromium. It notes each request, script error and breach of the page's policy.
type tab struct {
	*testing.T
	ctx    context.Context
	mutex  sync.Mutex
	events []string
}

func TestThePageInChromium(t *testing.T) {
	if _, err := exec.LookPath("chromium"); err != nil {
		t.Skip("needs chromium")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
	defer cancel()
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testkit.Tool(t, "chromium")), chromedp.DisableGPU, chromedp.WindowSize(1280, 900), chromedp.StartTimeout(2*time.Minute),
		// The browser's own services must reach nobody.
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))...)
	defer cancel()
	b := &tab{}
	b.ctx, cancel = chromedp.NewContext(ctx, chromedp.WithListener(b.note))
	defer cancel()
	for _, c := range []struct {
		name string
		run  func(*tab)
	}{
		{"keyboard", useByKeyboard}, {"5,000 findings", useManyFindings}, {"fleet", useFleet}, {"hostile text", showHostileText},
		{"light and dark", followColorScheme}, {"policy", enforcePolicy}, {"no script", useWithoutScript},
	} {
		t.Run(c.name, func(t *testing.T) {
			b.T = t
			c.run(b)
			testkit.Equal(t, b.takeEvents(), nil)
		})
	}
}

func (b *tab) note(event any) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if !strings.HasSuffix(e.Request.URL, "/report.html") && e.Request.URL != "data:," {
			b.events = append(b.events, "request for "+e.Request.URL)
		}
	case *runtime.EventExceptionThrown:
		b.events = append(b.events, e.ExceptionDetails.Exception.Description)
	case *log.EventEntryAdded:
		b.events = append(b.events, e.Entry.Text)
	}
}

func (b *tab) takeEvents() (events []string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	events, b.events = b.events, nil
	return events
}

func (b *tab) open(page string) {
	b.Helper()
	dir := testkit.Files{"report.html": page}.Dir(b)
	testkit.Must(b, chromedp.Do(b.ctx, chromedp.Navigate("file://"+filepath.Join(dir, "report.html"))))
}

func (b *tab) press(keys ...string) {
	b.Helper()
	testkit.Must(b, chromedp.Do(b.ctx, chromedp.KeyEvent(strings.Join(keys, ""))))
}

// search sends the shortcut as one event, as a keyboard does; press would type it whatever the page says.
func (b *tab) search(words string) {
	b.Helper()
	_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "/", Text: "/"})
	testkit.Must(b, err)
	b.press(words)
}

// pressOn moves the focus to an element and presses keys there.
func (b *tab) pressOn(selector string, keys ...string) {
	b.Helper()
	testkit.Equal(b, evaluate[bool](b, "document.querySelector(`"+selector+"`).focus(), document.activeElement.matches(`"+selector+"`)"), true)
	b.press(keys...)
}

// evaluate lets the events that are due run first.
func evaluate[T any](b *tab, expression string) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T]("new Promise(setTimeout).then(() => ("+expression+"))", chromedp.EvalAwaitPromise))
	testkit.Must(b, err)
	return value
}

// visible gives the text of the elements that a reader can see.
func (b *tab) visible(selector string) []string {
	b.Helper()
	return evaluate[[]string](b, "[...document.querySelectorAll(`"+selector+"`)].filter(e => e.checkVisibility()).map(e => e.textContent.trim())")
}

func (b *tab) shows(selector string, want ...string) {
	b.Helper()
	testkit.Equal(b, b.visible(selector), want)
}

const shownIDs = ".finding > summary > code"

func useByKeyboard(b *tab) {
	b.open(render(b, "html", sample(), Options{}))
	b.shows("#chart tbody tr", "malware11", "critical11", "high31", "medium20", "low10", "notice10")
	b.search("cve-2026-1001 FORMKIT")
	b.shows(shownIDs, "GHSA-aaaa-bbbb-cccc", "GHSA-aaaa-bbbb-cccc")
	b.shows("#shown", "2 of 9 match")
	b.pressOn(`[data-list=examples] summary`, kb.Enter)
	b.shows(".text p", "A key can reach the prototype.")

	b.pressOn("#clear", kb.Enter)
	b.press(kb.Tab, " ", kb.Tab, " ")
	b.shows(shownIDs, "MAL-2026-1", "PYSEC-2026-7")
	b.pressOn("#clear", kb.Enter)
	b.pressOn("select[name=list]", kb.ArrowDown)
	b.shows("#shown", "3 of 9 match")

	b.pressOn("#step-3 a", kb.Enter)
	b.shows(shownIDs, "GHSA-aaaa-bbbb-cccc", "GHSA-dddd-eeee-ffff")
	b.pressOn("#step-3 .copy", kb.Enter)
	testkit.Equal(b, evaluate[string](b, "String(getSelection())"), "(cd ./web && npm install webby@5.0.1)")
}

func useManyFindings(b *tab) {
	b.open(render(b, "html", large(5000, "Prototype pollution"), Options{}))
	b.shows("#shown", "5,000 findings; the first 100 are shown")
	b.pressOn("#more", kb.Enter)
	testkit.Equal(b, evaluate[string](b, "document.activeElement.querySelector('code').textContent"), b.visible(shownIDs)[100])
	testkit.Equal(b, len(b.visible(shownIDs)), 200)
	b.search("package-999 low")
	b.shows(shownIDs, "TEST-4999")
}

func useFleet(b *tab) {
	b.open(renderFleet(b.T, "html", sampleFleet(), Options{}))
	b.pressOn("select[name=place]", kb.ArrowDown)
	b.shows(shownIDs, "CVE-2026-1001", "GHSA-3333")
	b.pressOn("#clear", kb.Enter)
	b.shows(".step h3")
	b.pressOn(`a[href$="step-3"]`, kb.Enter)
	b.shows(".step:target h3", "Upgrade webby 4.17.1 → 5.0.1 breaking")
}

// showHostileText compares the page's elements and attributes with those that harmless text gives.
func showHostileText(b *tab) {
	shape := func(text string) []string {
		r := poisoned(text)
		r.Run.Project = text
		r.Base = &model.Comparison{Ref: text, Fixed: r.Findings, Changes: []model.DependencyChange{{Lockfile: text, Package: text, To: text}}}
		fleet := &Fleet{Results: []*model.Result{r}, Problems: r.Problems}
		var all []string
		for _, page := range []string{render(b, "html", r, Options{}), renderFleet(b.T, "html", fleet, Options{})} {
			b.open(page)
			testkit.Contains(b, b.visible(".finding > summary > span, h1")[0]+evaluate[string](b, "document.querySelector('.text').textContent"), text)
			all = append(all, evaluate[[]string](b, "[...document.querySelectorAll('*')].map(e => e.tagName + e.getAttributeNames())")...)
		}
		return all
	}
	testkit.Equal(b, shape(`x"' onfocus=alert(1) {} &lt; --></title></option></select></pre></script><img src=x onerror=alert(1)><script>alert(1)</script>`), shape("x y"))
}

func followColorScheme(b *tab) {
	b.open(render(b, "html", sample(), Options{}))
	for scheme, want := range map[string]string{"light": "rgb(246, 246, 244)", "dark": "rgb(18, 20, 23)"} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		testkit.Must(b, err)
		testkit.Equal(b, evaluate[string](b, "getComputedStyle(document.body).backgroundColor"), want)
	}
}

// enforcePolicy adds what faulty escaping would let through.
func enforcePolicy(b *tab) {
	b.open(strings.Replace(render(b, "html", resultOf(), Options{}), "<main>", `<main><script>document.title = "ran"</script><img src="other.png">`, 1))
	testkit.Contains(b, evaluate[string](b, "document.title"), "Passed")
	refusals := slices.DeleteFunc(b.takeEvents(), func(event string) bool { return !strings.Contains(event, "Content Security Policy") })
	testkit.Contains(b, strings.Join(refusals, "\n"), "script-src", "img-src")
}

func useWithoutScript(b *tab) {
	before, rest, _ := strings.Cut(render(b, "html", sample(), Options{}), "<script>")
	_, after, _ := strings.Cut(rest, "</script>")
	b.open(before + after)
	testkit.Equal(b, len(b.visible(shownIDs)), 9)
	b.shows("button, input, select")
}
