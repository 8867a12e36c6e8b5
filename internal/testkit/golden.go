package testkit

import (
	"os"
	"testing"
)

// Golden fails the test unless the file holds got. With AGENT_AUDIT_UPDATE set it rewrites the file.
func Golden(t testing.TB, file, got string) {
	t.Helper()
	if os.Getenv("AGENT_AUDIT_UPDATE") != "" {
		Must(t, os.WriteFile(file, []byte(got), 0o644))
	}
	Equal(t, got, Read(t, file))
}

// Read gives a file's content.
func Read(t testing.TB, file string) string {
	t.Helper()
	data, err := os.ReadFile(file)
	Must(t, err)
	return string(data)
}
