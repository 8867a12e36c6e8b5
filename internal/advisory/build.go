package advisory

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"iter"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/parallel"
	"github.com/org/agent-audit/internal/sandbox"
)

const (
	maxRecordSize  = 32 << 20
	namesPerBucket = 16
)

// builder writes an index. Records' text goes out as it is read; only extents wait in memory.
type builder struct {
	ecosystem model.Ecosystem

	mu sync.Mutex
	header
	out     io.Writer
	written uint64
	err     error
	scratch encoder
	entries []entry
	// latest picks, among the copies of a record, the one that counts.
	latest map[string]revision
}

// entry is one record's part of a package block.
type entry struct {
	name, id string
	// hash is the name's. Sorting by it spares most reads of the names, which lie all over the heap.
	hash     uint32
	revision revision
	data     string
}

// revision tells copies of a record apart: by when they were modified, then by their content.
type revision struct {
	modified int64
	checksum uint32
}

// buildIndex writes the index of the inputs to out.
func buildIndex(ctx context.Context, out io.Writer, ecosystem model.Ecosystem, inputs []input) error {
	b := &builder{ecosystem: ecosystem, out: out, stamp: stampOf(inputs), latest: map[string]revision{}}
	var loose []input
	for _, in := range inputs {
		if in.zipped {
			b.addZip(ctx, in)
		} else {
			loose = append(loose, in)
		}
	}
	inParallel(ctx, len(loose), func(i int, buffer *bytes.Buffer) {
		b.addFile(loose[i].name, buffer, func() (io.ReadCloser, error) { return os.Open(loose[i].path) })
	})
	b.finish()
	return cmp.Or(ctx.Err(), b.err)
}

// inParallel calls work for each number below n, with a buffer that is its own for the call.
func inParallel(ctx context.Context, n int, work func(int, *bytes.Buffer)) {
	parallel.Share(min(runtime.GOMAXPROCS(0), 8), n, func(numbers iter.Seq[int]) {
		var buffer bytes.Buffer
		for i := range numbers {
			if ctx.Err() != nil {
				return
			}
			work(i, &buffer)
		}
	})
}

func (b *builder) addZip(ctx context.Context, in input) {
	source, err := os.Open(in.path)
	if err != nil {
		b.reject(in.name, err)
		return
	}
	defer source.Close()
	archive, err := openArchive(source, in.info.Size())
	if err != nil {
		b.reject(in.name, err)
		return
	}
	inParallel(ctx, len(archive.File), func(i int, buffer *bytes.Buffer) {
		file := archive.File[i]
		// The table of contents is most of the memory that a large archive takes.
		archive.File[i] = nil
		if isRecordName(path.Base(file.Name)) {
			b.addFile(in.name+"/"+file.Name, buffer, file.Open)
		}
	})
}

// isRecordName leaves out hidden files, such as the "._" companions that macOS makes.
func isRecordName(name string) bool {
	return strings.EqualFold(path.Ext(name), ".json") && name[0] != '.'
}

func (b *builder) addFile(name string, buffer *bytes.Buffer, open func() (io.ReadCloser, error)) {
	record, err := readRecord(buffer, open)
	if err == nil {
		b.add(record, crc32.ChecksumIEEE(buffer.Bytes()))
	} else if !errors.Is(err, errUnrelated) {
		b.reject(name, err)
	}
}

func readRecord(buffer *bytes.Buffer, open func() (io.ReadCloser, error)) (*osvRecord, error) {
	file, err := open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	buffer.Reset()
	if _, err := buffer.ReadFrom(io.LimitReader(file, maxRecordSize+1)); err != nil {
		return nil, err
	}
	if buffer.Len() > maxRecordSize {
		return nil, fmt.Errorf("larger than the limit of %d MB", maxRecordSize>>20)
	}
	return parseRecord(buffer.Bytes())
}

func (b *builder) reject(name string, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.unreadable = append(b.unreadable, unreadable(name, err))
}

func unreadable(name string, err error) string {
	return fmt.Sprintf("cannot read %s in the advisory database: %v", name, sandbox.Cause(err))
}

func (b *builder) add(record *osvRecord, checksum uint32) {
	digests := record.digest(b.ecosystem)
	modified := timestamp(record.Modified)
	this := revision{modified.UnixMicro(), checksum}

	b.mu.Lock()
	defer b.mu.Unlock()
	b.covered = b.covered || len(digests) > 0
	// A mistyped date in the future would make the whole database look fresh until then.
	if len(digests) > 0 && modified.After(b.newest) && time.Until(modified) < 24*time.Hour {
		b.newest = modified
	}
	if other, ok := b.latest[record.ID]; ok && cmp.Or(cmp.Compare(this.modified, other.modified), cmp.Compare(this.checksum, other.checksum)) <= 0 {
		return
	}
	b.latest[record.ID] = this
	if record.Withdrawn != "" && len(digests) > 0 {
		everyVersion := extent{ecosystem: b.ecosystem, intervals: []interval{{order: b.ecosystem}}}
		digests = map[string]*Record{tombstone(b.ecosystem, record.ID).Name: {ID: record.ID, extent: everyVersion}}
	}
	for name, digest := range digests {
		b.scratch = b.scratch[:0]
		b.scratch.record(digest)
		text := b.write(b.scratch)
		b.scratch = b.scratch[:0]
		b.scratch.extent(&digest.extent)
		b.scratch.block(text)
		b.entries = append(b.entries, entry{name, record.ID, hashOf(name), this, string(b.scratch)})
	}
}

func (b *builder) write(content []byte) block {
	address := block{b.written, uint32(len(content)), crc32.ChecksumIEEE(content)}
	if b.err == nil {
		_, b.err = b.out.Write(content)
	}
	b.written += uint64(len(content))
	return address
}

// finish writes the packages, the buckets and the root.
func (b *builder) finish() {
	entries := slices.DeleteFunc(b.entries, func(e entry) bool { return e.revision != b.latest[e.id] })
	slices.SortFunc(entries, func(x, y entry) int {
		if x.hash != y.hash {
			return cmp.Compare(x.hash, y.hash)
		}
		return cmp.Or(strings.Compare(x.name, y.name), strings.Compare(x.id, y.id))
	})
	buckets := make([]encoder, len(entries)/namesPerBucket+1)
	for len(entries) > 0 {
		name := entries[0].name
		for b.scratch = b.scratch[:0]; len(entries) > 0 && entries[0].name == name; entries = entries[1:] {
			b.scratch = append(b.scratch, entries[0].data...)
		}
		bucket := &buckets[bucketOf(name, len(buckets))]
		bucket.text(name)
		bucket.block(b.write(b.scratch))
	}

	slices.Sort(b.unreadable)
	var root encoder
	root.text(b.stamp)
	root.flag(b.covered)
	root.time(b.newest)
	root.texts(b.unreadable)
	for _, bucket := range buckets {
		root.block(b.write(bucket))
	}
	b.write(b.write(root).append(nil))
}
