package report

import (
	"strconv"
)

func (r *htmlResult) stepAnchor(s *step) string {
	return r.anchor + "step-" + strconv.Itoa(s.number)
}

func (p *htmlPage) steps(r *htmlResult) {
	write := func(steps []*step) {
		for _, s := range steps {
			p.step(r, s)
		}
	}
	htmlShortened(p.document, "Further steps", r.plan.steps, htmlSteps, write)
	for _, caveat := range r.plan.caveats {
		p.put(`<p class="line faint">{}</p>`, caveat)
	}
}

// laterSteps are those that a finding may name although the plan leaves them out.
func (p *htmlPage) laterSteps(r *htmlResult) {
	if len(r.plan.later) > 0 {
		p.fold("Steps for findings that are ignored or in the base too", len(r.plan.later), func() {
			for _, s := range r.plan.later {
				p.step(r, s)
			}
		})
	}
}

func (p *htmlPage) step(r *htmlResult, s *step) {
	p.put(`<div class="step" id="{}"><span class="number">{}</span><div><h3>{}`, r.stepAnchor(s), strconv.Itoa(s.number), s.title(Plain))
	if s.Breaking {
		p.put(` <span class="tag warning">breaking</span>`)
	}
	p.put(`</h3><p class="faint"><a href="#findings" data-step="{}">{}</a>`, r.stepAnchor(s), s.effect(Plain))
	if r.plan.manyFiles {
		p.put(` · {}`, s.Lockfile)
	}
	p.put(`</p></div><div>`)
	for _, in := range s.instructions(Plain) {
		p.putIf(`<p class="faint">{}</p>`, in.lead)
		p.snippet(in.lines)
	}
	p.putIf(`<p class="faint">{}</p>`, s.caveat)
	p.put("</div></div>\n")
}

// snippet writes something to copy.
func (p *htmlPage) snippet(lines []string) {
	if len(lines) > 0 {
		p.put(`<div class="snippet">`)
		p.pre(lines)
		p.put(`<button type="button" class="copy">Copy</button></div>`)
	}
}
