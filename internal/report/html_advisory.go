package report

import (
	"strconv"
	"strings"
)

// htmlAdvisoryLength is how many characters of an advisory the page quotes.
const htmlAdvisoryLength = 8000

// advisoryText writes the text with the first finding that has it. The script copies it to the others as they open.
func (h htmlFindings) advisoryText(id string) {
	text := strings.TrimSpace(h.advisories[id].Details)
	if text == "" {
		return
	}
	if n, seen := h.quoted[id]; seen {
		h.put(`<dt>Details</dt><dd class="text" data-text="text-{}"><a href="#text-{}">As above</a></dd>`, strconv.Itoa(n), strconv.Itoa(n))
		return
	}
	h.quoted[id] = len(h.quoted)
	h.put(`<dt>Details</dt><dd class="text" id="text-{}">`, strconv.Itoa(h.quoted[id]))
	h.prose(clip(text, htmlAdvisoryLength))
	h.put(`</dd>`)
}

// prose sets off the headings and code of Markdown. All else, links and HTML too, stays as it was written.
func (h htmlFindings) prose(text string) {
	var block []string
	inCode := false
	flush := func() {
		if inCode {
			h.pre(block)
		} else if len(block) > 0 {
			h.paragraph(block)
		}
		block = nil
	}
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \t\r\n")
		switch marks, heading, _ := strings.Cut(line, " "); {
		case strings.HasPrefix(strings.TrimSpace(line), "```") && strings.Count(line, "```") == 1:
			flush()
			inCode = !inCode
		case !inCode && strings.Trim(marks, "#") == "" && !strings.HasPrefix(line, " "):
			flush()
			h.putIf(`<h5>{}</h5>`, heading)
		default:
			block = append(block, line)
		}
	}
	flush()
}

func (h htmlFindings) paragraph(lines []string) {
	h.put(`<p>`)
	for _, line := range lines {
		parts := strings.Split(line, "`")
		for ; len(parts) > 2 && parts[1] != ""; parts = parts[2:] {
			h.put(`{}<code>{}</code>`, parts[0], parts[1])
		}
		h.put("{}\n", strings.Join(parts, "`"))
	}
	h.put(`</p>`)
}
