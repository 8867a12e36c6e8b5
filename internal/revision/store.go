package revision

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Entry is a file, link or submodule of a commit.
type Entry struct {
	Path string
	// Mode is git's, such as 100644.
	Mode string
	Hash string
}

// Store holds commits: a local repository, or GitHub.
type Store interface {
	// Commit gives the commit that ref names, and its parents.
	Commit(ctx context.Context, ref string) (commit string, parents []string, err error)
	// MergeBase gives the commit at which two others parted.
	MergeBase(ctx context.Context, base, head string) (string, error)
	// Entries lists a commit at every depth. Folders may be left out.
	Entries(ctx context.Context, commit string) ([]Entry, error)
	// Blobs gives the content of each hash, in order.
	Blobs(ctx context.Context, hashes []string) ([][]byte, error)
}

// Stores is a store that takes each answer from the first of its members that has it.
type Stores []Store

func first[T any](stores Stores, ask func(Store) (T, error)) (answer T, err error) {
	var reasons []string
	for _, store := range stores {
		if answer, err = ask(store); err == nil {
			return answer, nil
		}
		reasons = append(reasons, err.Error())
	}
	return answer, errors.New(strings.Join(reasons, "; "))
}

// Commit implements Store.
func (s Stores) Commit(ctx context.Context, ref string) (commit string, parents []string, err error) {
	commit, err = first(s, func(store Store) (found string, err error) {
		found, parents, err = store.Commit(ctx, ref)
		return found, err
	})
	return commit, parents, err
}

// MergeBase implements Store.
func (s Stores) MergeBase(ctx context.Context, base, head string) (string, error) {
	return first(s, func(store Store) (string, error) { return store.MergeBase(ctx, base, head) })
}

// Entries implements Store.
func (s Stores) Entries(ctx context.Context, commit string) ([]Entry, error) {
	return first(s, func(store Store) ([]Entry, error) { return store.Entries(ctx, commit) })
}

// Blobs implements Store.
func (s Stores) Blobs(ctx context.Context, hashes []string) ([][]byte, error) {
	return first(s, func(store Store) ([][]byte, error) { return store.Blobs(ctx, hashes) })
}

// blobs remembers what a store has given.
type blobs struct {
	fetch func(hashes []string) ([][]byte, error)

	mu   sync.Mutex
	held map[string][]byte
	err  error
}

func newBlobs(ctx context.Context, store Store) *blobs {
	return &blobs{held: map[string][]byte{}, fetch: func(hashes []string) ([][]byte, error) { return store.Blobs(ctx, hashes) }}
}

// Err is the first failure of the store. After one, what was read from the tree may be partial.
func (b *blobs) Err() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.err
}

func (b *blobs) get(hash string) ([]byte, error) {
	b.load([]string{hash})
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.held[hash], b.err
}

func (b *blobs) load(hashes []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	slices.Sort(hashes)
	hashes = slices.DeleteFunc(slices.Compact(hashes), func(hash string) bool { _, held := b.held[hash]; return held })
	if b.err != nil || len(hashes) == 0 {
		return
	}
	var contents [][]byte
	if contents, b.err = b.fetch(hashes); b.err != nil {
		return
	}
	for i, data := range contents {
		if b.held[hashes[i]] = data; !hasHash(data, hashes[i]) {
			b.err = fmt.Errorf("the content given for blob %s has another hash", hashes[i])
		}
	}
}
