package report

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"sort"
	"strings"
)

// markdownOpen is how many entries of a list are seen without a click.
const markdownOpen = 10

// page is Markdown with every list cut to one length. The verdict and the totals are never cut,
// and no element is ever left open, so any length gives a true and valid page.
type page struct {
	bytes.Buffer
	maxBytes int
	limit    int
	// shortened says that the limit cut some list.
	shortened bool
	// entries holds the text of each list entry, by its address, so that fitting escapes nothing twice.
	entries map[any]string
}

// fit writes what draw gives at the greatest length that fits.
func (p *page) fit(w io.Writer, opts Options, draw func()) error {
	p.maxBytes, p.entries = cmp.Or(opts.MaxBytes, 1_000_000), map[any]string{}
	fits := func(limit int) bool {
		p.Reset()
		p.limit, p.shortened = limit, false
		draw()
		return !p.full()
	}
	// Growing from below keeps the work in step with the page's size, not the result's.
	low, high := 0, 64
	for fits(high) && p.shortened {
		low, high = high+1, high*2
	}
	if p.full() {
		tooLong := low + sort.Search(high-low, func(i int) bool { return !fits(low + i) })
		if tooLong == 0 {
			return fmt.Errorf("%d bytes cannot hold the Markdown report's verdict and totals", p.maxBytes)
		}
		fits(tooLong - 1)
	}
	_, err := p.WriteTo(w)
	return err
}

func (p *page) full() bool {
	return p.Len() > p.maxBytes
}

// entry writes what write did when it was first called for this address.
func (p *page) entry(address any, write func()) {
	if p.full() {
		return
	}
	if text, seen := p.entries[address]; seen {
		p.WriteString(text)
		return
	}
	start := p.Len()
	write()
	p.entries[address] = string(p.Bytes()[start:])
}

// markdownList writes as many items as the limit allows. Each slice has one way to be written.
func markdownList[T any](p *page, items []T, write func(T)) {
	shown, rest := head(items, p.limit)
	for i := range shown {
		p.entry(&shown[i], func() { write(shown[i]) })
	}
	if len(rest) > 0 {
		p.omitted(number(len(rest)) + " more")
	}
}

// markdownSection writes a list under a heading, folded when it is long, or nothing when it is empty.
func markdownSection[T any](p *page, title string, items []T, write func(T)) {
	switch {
	case len(items) > markdownOpen:
		p.details(title, len(items), func() { markdownList(p, items, write) })
	case len(items) > 0:
		p.heading(title)
		markdownList(p, items, write)
	}
}

// markdownDetails writes a folded table, or nothing when it has no rows.
func markdownDetails[T any](p *page, title, columns string, items []T, write func(T)) {
	if len(items) > 0 {
		p.details(title, len(items), func() {
			p.header(columns)
			markdownList(p, items, write)
		})
	}
}

func (p *page) heading(title string) {
	p.WriteString("\n### " + title + "\n\n")
}

func (p *page) details(title string, total int, write func()) {
	fmt.Fprintf(p, "\n<details><summary>%s (%s)</summary>\n\n", title, number(total))
	write()
	p.WriteString("\n</details>\n")
}

func (p *page) omitted(what string) {
	p.shortened = true
	fmt.Fprintf(p, "\n_Left out to fit: %s; %s_\n", what, seeJSON)
}

func (p *page) header(columns string) {
	p.row(columns)
	p.WriteString(strings.Repeat("|---", strings.Count(columns, "|")+1) + "|\n")
}

func (p *page) row(cells ...string) {
	for _, cell := range cells {
		p.WriteString("| ")
		p.WriteString(cell)
		p.WriteByte(' ')
	}
	p.WriteString("|\n")
}
