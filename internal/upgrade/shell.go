package upgrade

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

// command joins commands, each a list of words, into one line that runs in the lockfile's folder.
func (p *project) command(commands ...[]string) string {
	return commandIn(path.Dir(p.lockfile.Path), commands...)
}

// commandIn leaves the user's shell where it was, ready for the next step.
func commandIn(dir string, commands ...[]string) string {
	var lines []string
	for _, words := range commands {
		quoted := make([]string, len(words))
		for i, word := range words {
			quoted[i] = ShellQuote(word)
		}
		lines = append(lines, strings.Join(quoted, " "))
	}
	line := strings.Join(lines, " && ")
	if dir == "." || line == "" {
		return line
	}
	return "(cd " + ShellQuote("./"+dir) + " && " + line + ")"
}

// ShellQuote makes any text one word of a POSIX shell.
func ShellQuote(word string) string {
	special := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("@%+=:,./_-", r)
	}
	if word != "" && word[0] != '=' && !strings.ContainsFunc(word, special) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// operands gives names as the last words of a command, in such a way that none is taken for an option.
func operands(command []string, names ...string) []string {
	for _, name := range names {
		if strings.HasPrefix(name, "-") {
			return append(append(command, "--"), names...)
		}
	}
	return append(command, names...)
}

// relative leads from the lockfile's folder to a path, and cannot be taken for an option.
func (p *project) relative(name string) string {
	up := "./"
	for dir := path.Dir(p.lockfile.Path); dir != "."; dir, up = path.Dir(dir), strings.TrimPrefix(up, "./")+"../" {
		if rest, below := strings.CutPrefix(name+"/", dir+"/"); below {
			return up + strings.TrimSuffix(rest, "/")
		}
	}
	return up + name
}

// sedInPlace is spelled so that GNU and BSD sed both take it.
func sedInPlace(file, script string) [][]string {
	return [][]string{{"sed", "-E", "-i.audit", script, file}, {"rm", file + ".audit"}}
}

func sedPattern(text string) string {
	return strings.NewReplacer("/", `\/`, "\n", `\n`).Replace(regexp.QuoteMeta(text))
}

func sedReplacement(text string) string {
	return strings.NewReplacer(`\`, `\\`, "/", `\/`, "&", `\&`, "\n", " ").Replace(text)
}

// sedCommand makes several edits at once, as a step has room for one. Only this spelling of -i suits both GNU and BSD.
func sedCommand(edits []model.Edit) string {
	pattern := strings.NewReplacer(`\`, `\\`, "/", `\/`, ".", `\.`, "*", `\*`, "[", `\[`, "^", `\^`, "$", `\$`)
	var files []string
	scripts := map[string][]string{}
	for _, edit := range edits {
		file := "./" + edit.File
		if scripts[file] == nil {
			files = append(files, file)
		}
		scripts[file] = append(scripts[file], "-e", fmt.Sprintf("%ds/%s/%s/", edit.Line, pattern.Replace(edit.Old), sedReplacement(edit.New)))
	}
	var commands [][]string
	for _, file := range files {
		commands = append(commands, slices.Concat([]string{"sed", "-i.before-upgrade"}, scripts[file], []string{file}), []string{"rm", file + ".before-upgrade"})
	}
	return commandIn(".", commands...)
}
