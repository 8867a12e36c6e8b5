package registry

import (
	"context"
	"sync"
)

// memo works each answer out once. A caller that gives up leaves the work to the next one.
type memo[K comparable, V any] struct{ entries sync.Map }

type memoEntry[V any] struct {
	busy  chan struct{}
	done  bool
	value V
	err   error
}

func (m *memo[K, V]) get(ctx context.Context, key K, work func() (V, error)) (value V, err error) {
	stored, _ := m.entries.LoadOrStore(key, &memoEntry[V]{busy: make(chan struct{}, 1)})
	entry := stored.(*memoEntry[V])
	select {
	case entry.busy <- struct{}{}:
		defer func() { <-entry.busy }()
	case <-ctx.Done():
		return value, ctx.Err()
	}
	if !entry.done {
		entry.value, entry.err = work()
		entry.done = entry.err == nil || ctx.Err() == nil
	}
	return entry.value, entry.err
}
