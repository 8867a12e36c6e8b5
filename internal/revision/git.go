package revision

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/org/agent-audit/internal/sandbox"
)

const (
	gitDeadline = 2 * time.Minute
	// blobsPerCall keeps an answer below what a child may write.
	blobsPerCall = 32
)

// Git is the store of a local repository. It only reads objects and refs.
type Git struct {
	Launcher *sandbox.Launcher
	// Repository is the folder that holds .git.
	Repository string
}

// run names .git outright, which spares it the check of its owner. That check guards against commands in
// the repository's settings; these subcommands run none, once fetching and the file monitor are off.
func (g *Git) run(ctx context.Context, stdin string, args ...string) ([]byte, error) {
	scratch, err := g.Launcher.Scratch()
	if err != nil {
		return nil, err
	}
	defer func() { _ = scratch.Close() }()
	ctx, cancel := context.WithTimeout(ctx, gitDeadline)
	defer cancel()
	output, err := scratch.Run(ctx, sandbox.Command{
		Program: "git", Stdin: []byte(stdin), Reads: []string{g.Launcher.Checkout},
		Args: append([]string{"--git-dir", filepath.Join(g.Repository, ".git"), "-c", "core.fsmonitor=false"}, args...),
		Env: []string{
			"GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=", "GIT_NO_LAZY_FETCH=1", "GIT_NO_REPLACE_OBJECTS=1",
			"GIT_OPTIONAL_LOCKS=0",
		},
	})
	if err == nil && output.ExitCode != 0 {
		err = errors.New("git: " + strings.ReplaceAll(output.Complaint(), g.Repository+"/", ""))
	}
	return output.Stdout, err
}

// Commit implements Store. It gives the parents even where a shallow clone lacks them.
func (g *Git) Commit(ctx context.Context, ref string) (commit string, parents []string, err error) {
	if strings.ContainsAny(ref, "\r\n") {
		return "", nil, fmt.Errorf("%q is no revision", ref)
	}
	output, err := g.run(ctx, ref+"^{commit}\n", "cat-file", "--batch")
	if err != nil {
		return "", nil, err
	}
	commit, content, _, found := cutObject(output)
	if !found {
		return "", nil, fmt.Errorf("the clone does not have %s", ref)
	}
	header, _, _ := strings.Cut(string(content), "\n\n")
	for line := range strings.SplitSeq(header, "\n") {
		if parent, ok := strings.CutPrefix(line, "parent "); ok {
			parents = append(parents, parent)
		}
	}
	return commit, parents, nil
}

// MergeBase implements Store.
func (g *Git) MergeBase(ctx context.Context, base, head string) (string, error) {
	output, err := g.run(ctx, "", "merge-base", "--end-of-options", base, head)
	return string(bytes.TrimSpace(output)), err
}

// Entries implements Store.
func (g *Git) Entries(ctx context.Context, commit string) ([]Entry, error) {
	output, err := g.run(ctx, "", "ls-tree", "-r", "-z", "--full-tree", "--end-of-options", commit)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for line := range strings.SplitSeq(string(output), "\x00") {
		about, name, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(about); len(fields) == 3 {
			entries = append(entries, Entry{Path: name, Mode: fields[0], Hash: fields[2]})
		}
	}
	return entries, nil
}

// Blobs implements Store.
func (g *Git) Blobs(ctx context.Context, hashes []string) ([][]byte, error) {
	var blobs [][]byte
	for batch := range slices.Chunk(hashes, blobsPerCall) {
		output, err := g.run(ctx, strings.Join(batch, "\n")+"\n", "cat-file", "--batch")
		if err != nil {
			return nil, err
		}
		for _, hash := range batch {
			_, content, rest, found := cutObject(output)
			if !found {
				return nil, fmt.Errorf("the clone does not have blob %s", hash)
			}
			blobs, output = append(blobs, content), rest
		}
	}
	return blobs, nil
}

// cutObject takes one answer of `cat-file --batch` off its output.
func cutObject(output []byte) (hash string, content, rest []byte, found bool) {
	header, rest, _ := bytes.Cut(output, []byte("\n"))
	fields := strings.Fields(string(header))
	if len(fields) != 3 {
		return "", nil, nil, false
	}
	size, err := strconv.Atoi(fields[2])
	if err != nil || size < 0 || size >= len(rest) {
		return "", nil, nil, false
	}
	return fields[0], rest[:size:size], rest[size+1:], true
}
