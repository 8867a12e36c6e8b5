// Package parallel runs numbered pieces of work side by side.
package parallel

import (
	"iter"
	"runtime"
	"sync"
	"sync/atomic"
)

// Each is Limit with one worker for each processor, for work that only computes.
func Each(n int, do func(i int)) {
	Limit(runtime.GOMAXPROCS(0), n, do)
}

// Limit calls do once for each number below n, starting them in order, and returns when all have ended.
// Its workers take one number after another, so a call can be too small to pay for a goroutine of its own.
func Limit(workers, n int, do func(i int)) {
	Share(workers, n, func(numbers iter.Seq[int]) {
		for i := range numbers {
			do(i)
		}
	})
}

// Share is Limit for workers that keep something, such as a buffer, from one number to the next.
func Share(workers, n int, work func(numbers iter.Seq[int])) {
	var next atomic.Int64
	numbers := func(yield func(int) bool) {
		for {
			if i := int(next.Add(1)) - 1; i >= n || !yield(i) {
				return
			}
		}
	}
	var helpers sync.WaitGroup
	for range min(n, workers) - 1 {
		helpers.Go(func() { work(numbers) })
	}
	work(numbers)
	helpers.Wait()
}
