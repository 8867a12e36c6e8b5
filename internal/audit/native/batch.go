package native

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
	"github.com/org/agent-audit/internal/version"
)

const semanticVersion = `\d{1,15}\.\d{1,15}\.\d{1,15}(-[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*)?(\+[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*)?`

// batch is a tool that is given a list of releases, whichever lockfiles they come from.
type batch struct {
	program string
	// wellFormed matches the "NAME VERSION" that can mean nothing else in the tool's input.
	wellFormed string
	audit      func(context.Context, []model.Release) ([]advisory.Claim, error)
}

func (t *Tools) runBatch(ctx context.Context, lockfiles []model.Lockfile, b batch) (findings, error) {
	wellFormed := regexp.MustCompile("^" + b.wellFormed + "$")
	var releases []model.Release
	seen := map[model.Release]bool{}
	for _, lockfile := range lockfiles {
		for i := range lockfile.Packages {
			p := &lockfile.Packages[i]
			if release := lockfile.Release(p); p.Source == model.Registry && !seen[release] {
				seen[release] = true
				if wellFormed.MatchString(p.Name+" "+p.Version) && !t.Registries.Private(release.Ecosystem, p.Name) {
					releases = append(releases, release)
				}
			}
		}
	}
	if len(releases) == 0 {
		return findings{}, idle("no package of a public registry")
	}
	found := findings{covered: count(len(releases), "package")}
	if left := len(seen) - len(releases); left > 0 {
		found.covered += fmt.Sprintf("; %d left out as private or malformed", left)
	}
	var asking sync.WaitGroup
	asking.Go(func() { found.version = t.versionOf(ctx, b.program) })
	claims, err := b.audit(ctx, releases)
	asking.Wait()
	found.claims = claims
	return found, err
}

// versionOf remembers the answer for a day: asking pip-audit costs as much as a small audit.
func (t *Tools) versionOf(ctx context.Context, program string) string {
	path, _ := t.Launcher.Find(program)
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	key := sha256.Sum256(fmt.Append(nil, path, info.Size(), info.ModTime().UnixNano(), time.Now().Format(time.DateOnly)))
	memo, stamp := filepath.Join(t.Launcher.CacheDir, "tools", program+".version"), fmt.Sprintf("%x ", key)
	kept, _ := sandbox.ReadHostFile(memo)
	if number, ok := strings.CutPrefix(string(kept), stamp); ok {
		return number
	}
	output, _ := t.run(ctx, "", nil, sandbox.Command{Program: program, Args: []string{"--version"}})
	number := regexp.MustCompile(`\d+\.\d+[\w.+-]*`).FindString(string(output.Stdout))
	if number != "" && t.Launcher.CacheDir != "" {
		_ = sandbox.WriteFile(memo, func(out io.Writer) error { // It only saves time.
			_, err := io.WriteString(out, stamp+number)
			return err
		})
	}
	return number
}

// run runs a command among generated files. With an ecosystem, it gets the user's registry for it.
func (t *Tools) run(ctx context.Context, ecosystem model.Ecosystem, files map[string]string, command sandbox.Command) (sandbox.Output, error) {
	scratch, err := t.Launcher.Scratch()
	if err != nil {
		return sandbox.Output{}, err
	}
	defer func() { _ = scratch.Close() }()
	env, err := t.Registries.Prepare(scratch, ecosystem)
	if err := errors.Join(err, scratch.WriteAll(files)); err != nil {
		return sandbox.Output{}, err
	}
	command.Env = append(env, command.Env...)
	output, err := scratch.Run(ctx, command)
	// The folder's name differs from run to run, and reports must not.
	output.Stderr = bytes.ReplaceAll(output.Stderr, []byte(filepath.Dir(scratch.Dir)), []byte("."))
	return output, err
}

// cacheIn gives the setting that points a program to a lasting cache, if there can be one.
func (t *Tools) cacheIn(variable, name string) []string {
	if dir := t.Launcher.Cache(name); dir != "" {
		return []string{variable + "=" + dir}
	}
	return nil
}

func decode(data []byte, into any) error {
	return json.Unmarshal(data, into, jsontext.AllowInvalidUTF8(true))
}

// complaint makes a tool's words one short line, without the logins of any addresses in them.
func complaint(text string) error {
	text = regexp.MustCompile(`://[^/\s]*@`).ReplaceAllString(text, "://")
	return errors.New(sandbox.Output{Stderr: []byte(text)}.Complaint())
}

// nextAbove gives the lowest of the versions that lie above a release, or "".
func nextAbove(release model.Release, versions []string) (next string) {
	for _, v := range versions {
		if version.Compare(release.Ecosystem, v, release.Version) > 0 && (next == "" || version.Compare(release.Ecosystem, v, next) < 0) {
			next = v
		}
	}
	return next
}

// bounds gives the versions that follow an operator in ranges, such as 2.0.0 for "<" in ">=1.0.0 <2.0.0".
func bounds(operator *regexp.Regexp, ranges ...string) (versions []string) {
	for _, match := range operator.FindAllStringSubmatch(strings.Join(ranges, " "), -1) {
		versions = append(versions, match[1])
	}
	return versions
}
