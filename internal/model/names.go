package model

import (
	"path"

	"github.com/org/agent-audit/internal/lazy"
)

// AdvisoryID matches the ids of the well-known databases, and any other of the form NAME-YEAR-NUMBER.
var AdvisoryID = lazy.Regexp(`(?i)(?:GHSA|PYSEC|RUSTSEC|SNYK|CVE)(?:\p{Pd}[a-z0-9]+)*\p{Pd}[a-z]*\d[a-z0-9]*(?:\p{Pd}[a-z0-9]+)*` +
	`|GHSA(?:\p{Pd}[a-z0-9]+){3}|CVE[ _]?\d{4}[ _\p{Pd}]\d+|[a-z]+\p{Pd}(?:19|20)\d\d\p{Pd}\d+`)

var lockfileName = lazy.Regexp(`(?i)^(.+\.(lock|lockb|lockfile)|package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.(work\.)?sum|` +
	`pylock\.(.+\.)?toml|packages\.lock\.json|package\.resolved|\.terraform\.lock\.hcl)$`)

// IsLockfile reports whether a package manager writes a file of this name, also one whose ecosystem is not audited.
func IsLockfile(name string) bool { return lockfileName().MatchString(path.Base(name)) }
