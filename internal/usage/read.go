package usage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/parallel"
	"github.com/org/agent-audit/internal/sandbox"
)

const (
	maxSourceSize = 16 << 20
	// maxTextSize is lower because what is larger is data, not configuration.
	maxTextSize = 1 << 20
	batchSize   = 32
)

// read scans the files, and hands what they hold to their projects.
func (s *survey) read(ctx context.Context) {
	inUse := map[*project]bool{}
	for _, g := range s.graphs {
		if g.project.sources > 0 {
			g.name()
			for _, p := range g.project.kin() {
				inUse[p] = true
			}
		}
	}
	s.files = slices.DeleteFunc(s.files, func(f *file) bool { return !inUse[f.project] })
	s.each(ctx, s.files, func(sc *scanner, err error) {
		f := sc.file
		f.aside = isAside(f.path)
		switch {
		case err == nil && f.source:
			f.project.family.scan(sc)
		case err == nil:
			sc.configuration()
		case f.source || path.Ext(f.path) == ".ipynb":
			f.blind = fmt.Sprintf("%s cannot be read: %v", f.path, err)
		}
	})
	for _, f := range s.files {
		f.deliver()
	}
}

func (f *file) deliver() {
	p := f.project
	test := isTest(p.family.ecosystem, f.path)
	for _, r := range f.imports {
		p.imports[r.name] = append(p.imports[r.name], place{f, r.line, test || r.test})
	}
	for _, r := range f.mentions {
		p.mentions[r.name] = append(p.mentions[r.name], place{f, r.line, test})
		places := p.mentions[r.name]
		if last := len(places) - 1; comparePlaces(places[last], places[0]) < 0 {
			places[0], places[last] = places[last], places[0]
		}
	}
	if f.blind != "" {
		p.blind = append(p.blind, doubt{f.blind, place{f, f.blindAt, test}})
	}
	if f.source && p.family.ecosystem == model.PyPI {
		for part := range strings.SplitSeq(strings.TrimSuffix(f.path, path.Ext(f.path)), "/") {
			p.family.modules[strings.ToLower(part)] = true
		}
	}
	f.notes = notes{}
}

// each reads files on all cores. The scanner and its text are good only during the call.
func (s *survey) each(ctx context.Context, files []*file, visit func(*scanner, error)) {
	batches := slices.Collect(slices.Chunk(files, batchSize))
	parallel.Share(runtime.GOMAXPROCS(0), len(batches), func(numbers iter.Seq[int]) {
		r := reader{tree: s.Tree}
		defer r.close()
		sc := scanner{noted: map[string]bool{}}
		for i := range numbers {
			if ctx.Err() != nil {
				return
			}
			for _, f := range batches[i] {
				text, err := r.read(f)
				sc.reset(f, text)
				visit(&sc, err)
			}
		}
	})
}

// reader keeps the last folder open, and its buffer, for the next file.
type reader struct {
	tree   *sandbox.Tree
	dir    string
	folder sandbox.Folder
	buffer []byte
}

func (r *reader) read(f *file) ([]byte, error) {
	data, err := r.bytes(f)
	if err != nil {
		return nil, err
	}
	if data, err = sandbox.Text(data); err != nil {
		return nil, err
	}
	if bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	if bytes.IndexByte(data[:min(len(data), 16)], 0) >= 0 {
		return nil, errors.New("it is binary, or UTF-16 without a byte order mark")
	}
	return data, nil
}

func (r *reader) bytes(f *file) (data []byte, err error) {
	limit := int64(maxTextSize)
	if f.source || path.Ext(f.path) == ".ipynb" {
		limit = maxSourceSize
	}
	if f.link {
		return sandbox.ReadFile(r.tree, f.path, limit)
	}
	if dir := path.Dir(f.path); dir != r.dir {
		r.close()
		if r.folder, err = r.tree.OpenFolder(dir); err != nil {
			return nil, err
		}
		r.dir = dir
	}
	if data, err = r.folder.Read(path.Base(f.path), limit, r.buffer); err == nil {
		r.buffer = data
	}
	return data, err
}

func (r *reader) close() {
	if r.dir != "" {
		_ = r.folder.Close()
		r.dir = ""
	}
}
