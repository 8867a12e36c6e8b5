package lazy

import (
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"testing"
)

func TestEachKeyIsComputedOnce(t *testing.T) {
	var squares Map[int, int]
	var runs atomic.Int64
	var askers sync.WaitGroup
	for i := range 100 {
		askers.Go(func() {
			key := i % 5
			if got := squares.Get(key, func() int { runs.Add(1); return key * key }); got != key*key {
				t.Errorf("the square of %d is %d", key, got)
			}
		})
	}
	if askers.Wait(); runs.Load() != 5 {
		t.Errorf("5 keys took %d runs", runs.Load())
	}
}

func TestAnErrorIsRemembered(t *testing.T) {
	var m Map[string, int]
	for _, outcome := range []error{io.EOF, nil} {
		if _, err := m.Try("key", func() (int, error) { return 0, outcome }); !errors.Is(err, io.EOF) {
			t.Errorf("the error is %v", err)
		}
	}
}
