package maven

import (
	"io/fs"

	"github.com/org/agent-audit/internal/sandbox"
)

// ManagedAt tells where a new entry of <dependencyManagement> goes so that it holds for a module and
// its siblings: in its topmost parent in the tree, before a line. The line is 0 when there is no place.
func ManagedAt(fsys fs.FS, pom string) (file string, line int, hasSection bool) {
	t := &tree{fsys: fsys, modules: map[string]*module{}}
	m := t.read(pom)
	for n := 0; m.parent != nil && n < maxParents; n++ {
		m = m.parent
	}
	if m.pom == nil {
		return pom, 0, false
	}
	file = m.pom.path
	text, _ := sandbox.ReadText(fsys, file)
	root, _ := parseXML(text)
	if section := root.child("dependencyManagement"); section != nil {
		if list := section.child("dependencies"); list != nil {
			line = list.line + 1
		}
		return file, line, true
	}
	for _, child := range root.all() {
		if line = child.line; child.name == "dependencies" {
			break
		}
	}
	return file, line, false
}
