package carry

import (
	"cmp"
	"path"
	"strings"

	"github.com/org/agent-audit/internal/document"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/policy"
)

// osvScanner reads osv-scanner.toml, which holds for the files of its own folder alone.
// One that lies beside no project can only have been meant for --config, so it holds below as well.
func (l *list) osvScanner(text []byte) error {
	root, err := document.TOML(text)
	if err != nil {
		return err
	}
	where := below(path.Dir(l.name), "")
	if l.besideProject && path.Base(l.name) == "osv-scanner.toml" {
		where += "/*.*"
	}
	for _, entry := range field(root, "IgnoredVulns").Children() {
		l.add(entry.Line(), policy.Ignore{
			ID: field(entry, "id").Text(), Path: where,
			Reason: field(entry, "reason").Text(), Expires: field(entry, "ignoreUntil").Text(),
		})
	}
	for _, entry := range field(root, "PackageOverrides").Children() {
		if field(entry, "ignore").True() || field(field(entry, "vulnerability"), "ignore").True() {
			l.packageOverride(entry, where)
		}
	}
	return nil
}

func (l *list) packageOverride(entry *document.Node, where string) {
	if field(entry, "nameIsRegex").True() || field(entry, "group").Text() != "" {
		l.leave(entry.Line(), "an ignore takes no regular expression or group; use a name with *, or scopes")
		return
	}
	ecosystem := model.Ecosystem(strings.ToLower(field(entry, "ecosystem").Text()))
	ecosystem = cmp.Or(map[model.Ecosystem]model.Ecosystem{"go": model.Go, "crates.io": model.Cargo}[ecosystem], ecosystem)
	l.add(entry.Line(), policy.Ignore{
		ID: policy.AllFlaws, Path: where, Reason: field(entry, "reason").Text(), Expires: field(entry, "effectiveUntil").Text(),
		Package: cmp.Or(field(entry, "name").Text(), "*"), Version: field(entry, "version").Text(), Ecosystem: ecosystem,
	})
}

// field finds a key in any letter case, as osv-scanner does.
func field(table *document.Node, key string) *document.Node {
	for _, child := range table.Children() {
		if strings.EqualFold(child.Key, key) {
			return child
		}
	}
	return nil
}

// cargo reads the settings of cargo-audit and cargo-deny, which spell the list alike.
func (l *list) cargo(text []byte) error {
	root, err := document.TOML(text)
	if err != nil {
		return err
	}
	folder := path.Dir(l.name)
	if base := path.Base(folder); base == ".cargo" || base == ".config" {
		folder = path.Dir(folder)
	}
	for _, entry := range root.Children("advisories", "ignore") {
		id := cmp.Or(entry.Text(), entry.Text("id"), entry.Text("crate"))
		if !isAdvisory(id) {
			l.leave(entry.Line(), "%q is not an advisory's id", id)
			continue
		}
		comment := l.comment(entry.Line(), func(line string) bool { return strings.HasPrefix(line, `"`) || strings.HasPrefix(line, "'") })
		l.add(entry.Line(), policy.Ignore{
			ID: id, Ecosystem: model.Cargo, Path: below(folder, ""), Reason: cmp.Or(entry.Text("reason"), comment),
		})
	}
	return nil
}
