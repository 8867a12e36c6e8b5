// Package testkit holds what the tests of several packages need.
package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// Root gives the path of the repository, joined with parts.
func Root(parts ...string) string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "LICENSE")); err == nil {
			break
		}
	}
	return filepath.Join(append([]string{dir}, parts...)...)
}

// Shared gives a path in the outside data (real advisories, corpus, schemas) that
// AGENT_AUDIT_SHARED names, and skips the test without it.
func Shared(t testing.TB, parts ...string) string {
	t.Helper()
	dir := os.Getenv("AGENT_AUDIT_SHARED")
	if dir == "" {
		t.Skip("AGENT_AUDIT_SHARED is not set")
	}
	return filepath.Join(append([]string{dir}, parts...)...)
}

// Tool gives the path of a real program. Such tests may reach package registries, so they run
// only when AGENT_AUDIT_TOOLS is set, and then a missing program is a failure.
func Tool(t testing.TB, name string) string {
	t.Helper()
	if os.Getenv("AGENT_AUDIT_TOOLS") == "" {
		t.Skipf("needs %s; set AGENT_AUDIT_TOOLS=1", name)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Files maps slash-separated paths to contents.
type Files map[string]string

// Dir writes the files to a new temporary folder.
func (f Files) Dir(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	f.Write(t, dir)
	return dir
}

// Write writes the files below dir.
func (f Files) Write(t testing.TB, dir string) {
	t.Helper()
	for name, content := range f {
		path := filepath.Join(dir, name)
		Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		Must(t, os.WriteFile(path, []byte(content), 0o644))
	}
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal fails the test with a diff unless got equals want. Nil and empty lists are equal.
func Equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("mismatch (-want +got):\n%s", diff)
	}
}

// Contains fails the test unless text holds every part.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
