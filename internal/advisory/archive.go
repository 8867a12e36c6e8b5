package advisory

import (
	"archive/zip"
	"bufio"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
)

// openArchive reads a zip of very many small files. Left to its defaults, archive/zip makes three
// system calls for each and spends half of an index's time inflating.
func openArchive(file io.ReaderAt, size int64) (*zip.Reader, error) {
	archive, err := zip.NewReader(&pagedFile{file: file}, size)
	if err != nil {
		return nil, err
	}
	idle := new(sync.Pool)
	idle.New = func() any { return &inflater{flate.NewReader(nil), bufio.NewReader(nil), idle} }
	archive.RegisterDecompressor(zip.Deflate, func(packed io.Reader) io.ReadCloser {
		i := idle.Get().(*inflater)
		i.packed.Reset(packed)
		_ = i.Reader.(flate.Resetter).Reset(i.packed, nil) // It cannot fail.
		return i
	})
	return archive, nil
}

// inflater is used again once it is closed.
type inflater struct {
	io.Reader
	packed *bufio.Reader
	idle   *sync.Pool
}

func (i *inflater) Close() error {
	i.idle.Put(i)
	return nil
}

const pageSize = 32 << 10

// pagedFile serves small reads that lie close together from memory. It is safe for concurrent use.
type pagedFile struct {
	file  io.ReaderAt
	pages [16]page
}

type page struct {
	mu      sync.Mutex
	start   int64
	length  int
	content [pageSize]byte
}

func (f *pagedFile) ReadAt(into []byte, offset int64) (int, error) {
	within := int(offset % pageSize)
	if offset < 0 || within+len(into) > pageSize {
		return f.file.ReadAt(into, offset)
	}
	p := &f.pages[offset/pageSize%int64(len(f.pages))]
	p.mu.Lock()
	defer p.mu.Unlock()
	if start := offset - int64(within); p.start != start || p.length == 0 {
		p.start = start
		p.length, _ = f.file.ReadAt(p.content[:], start)
	}
	if within+len(into) > p.length {
		return f.file.ReadAt(into, offset) // It says why the page is short.
	}
	return copy(into, p.content[within:p.length]), nil
}
