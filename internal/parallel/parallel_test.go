package parallel

import (
	"iter"
	"slices"
	"sync/atomic"
	"testing"
)

func TestEachCallsEveryNumberOnce(t *testing.T) {
	for _, n := range []int{0, 1, 2, 1000} {
		calls := make([]int, n)
		Each(n, func(i int) { calls[i]++ })
		if !slices.Equal(calls, slices.Repeat([]int{1}, n)) {
			t.Errorf("with %d numbers the calls were %v", n, calls)
		}
	}
}

func TestShareHasAsManyWorkersAsItMayAndNeeds(t *testing.T) {
	for n, want := range map[int]int64{2: 2, 1000: 5} {
		var workers, sum atomic.Int64
		Share(5, n, func(numbers iter.Seq[int]) {
			workers.Add(1)
			for i := range numbers {
				sum.Add(int64(i))
			}
		})
		if workers.Load() != want || sum.Load() != int64(n*(n-1)/2) {
			t.Errorf("with %d numbers, %d workers took a sum of %d", n, workers.Load(), sum.Load())
		}
	}
}
