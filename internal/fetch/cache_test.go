package fetch

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/org/agent-audit/internal/testkit"
)

func TestCacheServesOnlyFreshAndWholeEntries(t *testing.T) {
	const url = "https://registry.example/a"
	cache := NewCache(t.TempDir())
	get := func(url string, maxAge time.Duration) string {
		if body, ok := cache.Get(url, maxAge); ok {
			return string(body)
		}
		return "miss"
	}
	cache.Put(url, []byte("answer"))
	testkit.Equal(t, get(url, time.Hour), "answer")
	testkit.Equal(t, get(url+"b", time.Hour), "miss")

	yesterday := time.Now().Add(-24 * time.Hour)
	testkit.Must(t, os.Chtimes(cache.path(url), yesterday, yesterday))
	testkit.Equal(t, get(url, time.Hour), "miss")
	testkit.Equal(t, get(url, Forever), "answer")

	for _, size := range []int64{7, 0} {
		testkit.Must(t, os.Truncate(cache.path(url), size))
		testkit.Equal(t, get(url, Forever), "miss")
	}
}

func TestCacheWithoutAUsableFolderMisses(t *testing.T) {
	for _, dir := range []string{"", filepath.Join(testkit.Files{"file": ""}.Dir(t), "file")} {
		cache := NewCache(dir)
		cache.Put("key", []byte("answer"))
		_, ok := cache.Get("key", Forever)
		testkit.Equal(t, ok, false)
	}
}
