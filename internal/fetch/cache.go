package fetch

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"io"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/org/agent-audit/internal/sandbox"
)

// Forever is the maximum age of what never changes once it is published.
const Forever time.Duration = math.MaxInt64

// Cache keeps answers on disk by URL. It only ever saves time: an entry that cannot be written or
// is damaged is a miss. Parallel runs may share it, and a nil Cache keeps nothing.
type Cache struct {
	dir string
}

// NewCache gives a cache in dir, which is created when needed. With no dir it gives nil.
func NewCache(dir string) *Cache {
	if dir == "" {
		return nil
	}
	return &Cache{dir}
}

// Get gives what was stored for url less than maxAge ago.
func (c *Cache) Get(url string, maxAge time.Duration) ([]byte, bool) {
	if c == nil {
		return nil, false
	}
	path := c.path(url)
	if info, err := os.Stat(path); err != nil || time.Since(info.ModTime()).Abs() >= maxAge {
		return nil, false
	}
	entry, err := sandbox.ReadHostFile(path)
	if err != nil || len(entry) < crc32.Size || binary.BigEndian.Uint32(entry) != crc32.ChecksumIEEE(entry[crc32.Size:]) {
		return nil, false
	}
	return entry[crc32.Size:], true
}

// Put stores an answer. Callers check it first, so that an error page is never kept.
func (c *Cache) Put(url string, body []byte) {
	// Answers of private registries are not for the machine's other users.
	if c == nil || os.MkdirAll(filepath.Dir(c.path(url)), 0o700) != nil {
		return
	}
	_ = sandbox.WriteFile(c.path(url), func(w io.Writer) error {
		_, err := w.Write(append(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(body)), body...))
		return err
	})
}

func (c *Cache) path(url string) string {
	sum := sha256.Sum256([]byte(url))
	return filepath.Join(c.dir, "http", hex.EncodeToString(sum[:]))
}
