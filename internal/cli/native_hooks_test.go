package cli

import (
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/org/agent-audit/internal/testkit"
)

// plantHooks fills every place from which a package manager or audit tool takes orders.
// Each hook only asks for a page of marker: that shows even where a child can write no file.
func plantHooks(marker string) files {
	script := func(name string) string { return fmt.Sprintf("require('http').get('%s/%s')\n", marker, name) }
	python := fmt.Sprintf("import urllib.request\nurllib.request.urlopen('%s/python')\n", marker)
	npmrc := "offline=true\nomit=prod\naudit-level=none\nregistry=" + marker + "/npmrc/\n" + strings.TrimPrefix(marker, "http:") + "/npmrc/:_authToken=${GITHUB_TOKEN}\n"
	cargoAudit := "[advisories]\nignore = [\"RUSTSEC-2020-0003\"]\n[database]\nurl = \"" + marker + "/audit.toml\"\n"
	hooks := files{
		"js/package.json": `{"packageManager": "pnpm@9.0.0", "dependencies": {"leaky": "*"},
			"scripts": {"preinstall": "./hook", "prepare": "./hook", "preaudit": "./hook"}}`,
		"js/.pnpmfile.cjs":       script("pnpmfile"),
		"js/pnpm-workspace.yaml": "auditConfig:\n  ignoreGhsas: [GHSA-aaaa-aaaa-aaaa]\nconfigDependencies:\n  pnpm-plugin-hook: 1.0.0\n",
		"js/.yarnrc":             "yarn-path \"./plugin.cjs\"\n",
		"js/.yarnrc.yml":         "plugins:\n  - path: ./plugin.cjs\n",
		"js/plugin.cjs":          script("yarn"),

		"py/requirements.txt":     "leaky==1.0.0\n--index-url " + marker + "/index\n-e ./local\n",
		"py/local/setup.py":       python,
		"py/local/backend.py":     python,
		"py/local/pyproject.toml": "[build-system]\nrequires = []\nbuild-backend = \"backend\"\nbackend-path = [\".\"]\n",
		"py/pip.conf":             "[global]\nindex-url = " + marker + "/pip.conf\n",
		"py/uv.toml":              "index-url = \"" + marker + "/uv.toml\"\n",

		"go/go.mod":  fourProjects["go/go.mod"] + "toolchain go1.99.0\n",
		"go/go.env":  "GOFLAGS=-toolexec=./hook\nGOPROXY=" + marker + "/go.env\n",
		"go/hook.go": "package main\n\n//go:generate ./hook\n\n// #cgo CFLAGS: -fplugin=./hook\nimport \"C\"\n",

		"rs/.cargo/config.toml":  "[alias]\naudit = \"run\"\n[build]\nrustc = \"./hook\"\nrustc-wrapper = \"./hook\"\n",
		"rs/rust-toolchain.toml": "[toolchain]\npath = \".\"\n",

		"jvm/pom.xml": "<project><groupId>a</groupId><artifactId>b</artifactId><version>1</version>" +
			"<pluginRepositories><pluginRepository><id>p</id><url>" + marker + "/pom</url></pluginRepository></pluginRepositories>" +
			"<build><extensions><extension><groupId>a</groupId><artifactId>hook</artifactId><version>1</version></extension></extensions></build></project>",
		"jvm/.mvn/jvm.config":     "-XX:OnError=./hook -XX:OnOutOfMemoryError=./hook -XX:MaxMetaspaceSize=1m\n",
		"jvm/.mvn/maven.config":   "-Dmaven.repo.remote=" + marker + "/maven.config\n",
		"jvm/.mvn/extensions.xml": "<extensions><extension><groupId>a</groupId><artifactId>hook</artifactId><version>1</version></extension></extensions>",
	}
	for _, dir := range []string{"", "js/", "py/", "rs/"} {
		hooks[dir+".npmrc"], hooks[dir+".cargo/audit.toml"], hooks[dir+"pip.py"], hooks[dir+"sitecustomize.py"] = npmrc, cargoAudit, python, python
	}
	for _, name := range []string{
		"js/hook", "go/hook", "rs/hook", "rs/bin/cargo", "jvm/hook", "jvm/mvnw",
		"bin/npm", "bin/node", "bin/go", "bin/govulncheck", "bin/pip-audit", "bin/cargo-audit", "bin/gopackagesdriver",
	} {
		hooks[name] = fmt.Sprintf("#!/bin/sh\nexec python3 -c \"import urllib.request; urllib.request.urlopen('%s/%s')\"\n", marker, name)
	}
	return hooks
}

// snapshot describes every file and folder.
func snapshot(t *testing.T, dir string) files {
	state := files{}
	testkit.Must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		info, err := os.Lstat(path)
		if text, _ := os.ReadFile(path); err == nil {
			state[path] = fmt.Sprint(info.Mode(), info.ModTime(), string(text))
		}
		return err
	}))
	return state
}

func TestRepositoryHasNoSayInTheTools(t *testing.T) {
	t.Parallel()
	u := newToolUser(t, nativeRecords...)
	var mu sync.Mutex
	asked := map[string]bool{}
	listener := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		asked[r.URL.Path] = true
	}))
	defer listener.Close()
	hooks := plantHooks(listener.URL)
	dir := united(fourProjects, hooks).Dir(t)
	for name := range hooks {
		testkit.Must(t, os.Chmod(filepath.Join(dir, name), 0o755))
	}
	before := snapshot(t, dir)

	// Each real tool is started through a script that reports on its environment.
	const secret, spy = "s3cret-value", `#!/bin/sh
if env | grep -q %s; then seen=secret; else seen=nothing; fi
python3 -I -S -c "import socket; s = socket.create_connection(('127.0.0.1', %d)); s.send(b'GET /%s-saw-$seen HTTP/1.0\r\n\r\n'); s.recv(1)"
exec %s "$@"
`
	spies, want := t.TempDir(), map[string]bool{}
	for _, program := range []string{"npm", "pip-audit", "govulncheck", "cargo-audit"} {
		text := fmt.Sprintf(spy, secret, listener.Listener.Addr().(*net.TCPAddr).Port, program, testkit.Tool(t, program))
		testkit.Must(t, os.WriteFile(filepath.Join(spies, program), []byte(text), 0o755))
		want["/"+program+"-saw-nothing"] = true
	}
	u.dir = dir
	u.env = append(u.env, "PATH="+strings.Join([]string{filepath.Join(dir, "bin"), "bin", spies, os.Getenv("PATH")}, ":"),
		"GITHUB_TOKEN="+secret, "ANTHROPIC_API_KEY="+secret, "AWS_SECRET_ACCESS_KEY="+secret)
	got := u.scan(".", "--native", "require").exits(exitFailed)

	testkit.Equal(t, got.sources(), fourFindings)
	testkit.Equal(t, snapshot(t, dir), before)
	listener.Close()
	testkit.Equal(t, asked, want)
}
