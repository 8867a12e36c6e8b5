package lockfiles

import (
	"cmp"
	"strings"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
)

// classicEntry is the entry of Yarn 1's own syntax that is being read.
type classicEntry struct {
	header string
	model.Package
	// firstNeed is where its dependencies start among the lockfile's.
	firstNeed int
	section   string
	// fieldIndent is that of the entry's first field; deeper lines belong to a section.
	fieldIndent int
}

func (l *yarnLock) readClassic() error {
	var entry classicEntry
	for number, line := range l.lines() {
		text := strings.TrimSpace(line)
		if text == "" || text[0] == '#' {
			continue
		}
		indent := strings.IndexByte(line, text[0])
		header, opens := strings.CutSuffix(text, ":")
		if strings.Count(text, `"`)%2 != 0 || indent == 0 && !opens || indent > 0 && entry.header == "" {
			return document.Errorf(number, "is not in Yarn's syntax; the file may be truncated")
		}
		if indent == 0 {
			l.addClassic(&entry)
			if err := document.CheckEntries(len(l.graph.Nodes), 0); err != nil {
				return err
			}
			entry = classicEntry{header: header, Line: number, firstNeed: len(l.needs)}
			continue
		}
		key, value, hasValue := strings.Cut(text, " ")
		if !hasValue && !opens {
			return document.Errorf(number, "a field has no value; the file may be truncated")
		}
		key, value = strings.Trim(key, `":`), strings.Trim(value, `" `)
		if entry.fieldIndent = cmp.Or(entry.fieldIndent, indent); indent <= entry.fieldIndent {
			entry.set(key, value, number)
		} else if optional := entry.section == "optionalDependencies"; optional || entry.section == "dependencies" {
			l.needs = append(l.needs, yarnNeed{yarnDescriptor: newYarnDescriptor(key, value), optional: optional})
		}
	}
	l.addClassic(&entry)
	return nil
}

func (e *classicEntry) set(key, value string, line int) {
	switch e.section = key; key {
	case "version":
		e.Version, e.Line = value, line
	case "resolved":
		e.URL = value
	case "integrity":
		e.Hash = value
	}
}

func (l *yarnLock) addClassic(entry *classicEntry) {
	if entry.header == "" {
		return
	}
	// With resolutions an entry answers several kinds of descriptor, and the unusual one decides what it is.
	for text := range strings.SplitSeq(entry.header, ",") {
		name, spec := model.CutLabel(strings.Trim(text, `" `))
		entry.Name = cmp.Or(jsAliasTarget(spec), entry.Name, name)
		entry.Source = cmp.Or(entry.Source, jsSpecSource(spec))
	}
	entry.Source = cmp.Or(entry.Source, jsResolvedSource(entry.URL, entry.Version))
	node := l.addPackage(entry.header, entry.Package)
	l.index(entry.header, node)
	for i := entry.firstNeed; i < len(l.needs); i++ {
		l.needs[i].from = node
	}
}
