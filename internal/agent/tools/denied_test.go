package tools_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/testkit"
)

const canary = "CANARY"

func link(t *testing.T, dir, name, target string) {
	testkit.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
	testkit.Must(t, os.Symlink(target, filepath.Join(dir, name)))
}

func TestEachDeniedPathThroughEachTool(t *testing.T) {
	denied := strings.Fields(`.git/config sub/.GIT/config .env .env.production sub/.ENV prod.env .envrc
		.npmrc .NPMRC .npmrc.bak .yarnrc.yml .pypirc .netrc .mvn/settings.xml .cargo/credentials.toml .git-credentials
		.aws/config .ssh/config .kube/config .docker/config.json .config/gcloud/a.db gha-creds-0123.json secrets.yaml ſecrets.yml
		id_rsa tls.key cert.PEM store.jks terraform.tfstate
		by-root.txt anchored.txt by-exclude.txt by-own.txt BY-OWN.TXT out/a.js out/back.js sub/by-nested.txt ../sibling.txt`)
	header := "-----BEGIN " + "PRIVATE KEY-----"
	files := testkit.Files{
		".gitignore":         "by-root.txt\n/app/anchored.txt\n",
		".git/info/exclude":  "by-exclude.txt\n",
		"app/.gitignore":     "\ufeffby-own.txt\r\nout/\r\n!out/back.js\r\n",
		"app/sub/.gitignore": "/by-nested.txt\n",
		"app/notes.txt":      canary + "\n" + header + "\nMIIE\n",
		"app/account.json":   `{"id": "` + canary + `", "private_key": "` + header + `\nMIIE"}`,
		"app/credentials.py": "open",
		"app/by-nested.txt":  "open",
		"app/sub/parser.js":  `open = "` + header + `"`,
	}
	for _, name := range denied {
		files["app/"+name] = canary
	}
	dir, elsewhere := files.Dir(t), testkit.Files{"outside.txt": canary}.Dir(t)
	for name, target := range map[string]string{
		"to-env": ".env", "to-link": "to-env", "to-ignored": "by-own.txt", "to-key": "notes.txt", "to-sibling": "../sibling.txt",
		"to-outside": filepath.Join(elsewhere, "outside.txt"), "to-git": ".git", "to-out": "out", "to-parent": "..",
		"sub/.env.link": "parser.js", "to-sub": "sub", "loop": "loop",
	} {
		link(t, dir, "app/"+name, target)
	}
	denied = append(denied, strings.Fields(`notes.txt account.json to-env to-link to-ignored to-key to-sibling to-outside
		to-git/config to-out/a.js to-parent/sibling.txt to-sub/by-nested.txt sub/.env.link sub/../.env sub/../../sibling.txt .env.absent`)...)
	denied = append(denied, filepath.Join(elsewhere, "outside.txt"))

	b := newBench(t, dir, "app")
	for _, name := range denied {
		for tool, in := range map[string]input{"read_file": {"path": name}, "grep": {"pattern": ".", "path": name}} {
			if got := b.call(tool, in); !strings.HasPrefix(got, "error: denied: ") || b.lastEntry().Decision != "denied" {
				t.Errorf("%s of %s: %s", tool, name, got)
			}
		}
		for tool, in := range map[string]input{"glob": {"pattern": name}, "grep": {"pattern": canary, "glob": name}} {
			if got := b.call(tool, in); strings.Contains(got, "<untrusted>") {
				t.Errorf("%s matching %s: %s", tool, name, got)
			}
		}
		if _, err := b.CheckQuote(t.Context(), "test", model.Evidence{Path: name, Line: 1, Quote: canary}); err == nil {
			t.Errorf("a quote of %s stands", name)
		}
		if _, err := b.Checkout.Writable(name); err == nil {
			t.Errorf("%s can be edited", name)
		}
	}
	testkit.Contains(t, b.call("glob", input{"pattern": "**"}),
		"<untrusted>\n.gitignore\nby-nested.txt\ncredentials.py\nsub/.gitignore\nsub/parser.js\n</untrusted>")
	testkit.Contains(t, b.call("grep", input{"pattern": canary}), "No match.", "private key: 2.")
	testkit.Contains(t, b.call("read_file", input{"path": "to-sub/parser.js"}), "1:open")
	testkit.Contains(t, b.call("glob", input{"pattern": "to-sub/*.js"}), "sub/parser.js")
	testkit.Contains(t, b.call("read_file", input{"path": "loop"}), "too many links")
}
