// Package lazy puts work off until it is first needed, and then does it once.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp compiles an expression when it is first used, so that start-up does not pay for it.
func Regexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// Map computes each key's value once, however many goroutines ask. The zero Map is ready for use.
type Map[K comparable, V any] struct{ results sync.Map }

type result[V any] struct {
	once  sync.Once
	value V
	err   error
}

// Try gives what the first compute for a key gave, an error too.
func (m *Map[K, V]) Try(key K, compute func() (V, error)) (V, error) {
	stored, ok := m.results.Load(key)
	if !ok {
		stored, _ = m.results.LoadOrStore(key, new(result[V]))
	}
	r := stored.(*result[V])
	r.once.Do(func() { r.value, r.err = compute() })
	return r.value, r.err
}

// Get is Try for work that cannot fail.
func (m *Map[K, V]) Get(key K, compute func() V) V {
	value, _ := m.Try(key, func() (V, error) { return compute(), nil })
	return value
}
