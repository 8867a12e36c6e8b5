package advisory

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
)

// maxAge is how long a download stays good enough to call anything clean.
const maxAge = 7 * 24 * time.Hour

// folder answers from OSV files on disk, through one index for each ecosystem.
type folder struct {
	dir, cacheDir string
	// label names the database in reports; remedy says how to get an ecosystem that it lacks.
	label, remedy string
	now           time.Time
	// unsaved holds, by ecosystem, the bytes of the indexes that the cache folder did not take.
	unsaved sync.Map
	// files is listed once: the plan looks up several times, and a folder can hold thousands of records.
	files   *listing
	listing sync.Once
}

// OpenFolder reads the records in dir: <ecosystem>/all.zip and loose *.json, at any depth.
// It writes nothing there.
func OpenFolder(dir, cacheDir string) Source {
	return &folder{dir: dir, cacheDir: cacheDir, label: dir, remedy: "add them to it", now: time.Now()}
}

// OpenStored reads what Update stored.
func OpenStored(cacheDir string, now time.Time) Source {
	return stored(cacheDir, now)
}

func stored(cacheDir string, now time.Time) *folder {
	return &folder{
		dir: filepath.Join(cacheDir, "db"), cacheDir: cacheDir,
		label: "stored OSV export", remedy: "run `agent-audit db update`", now: now,
	}
}

// share is one ecosystem's part of an answer.
type share struct {
	records            map[model.Release][]*Record
	problems           []string
	newest, downloaded time.Time
}

// Lookup implements Source.
func (f *folder) Lookup(ctx context.Context, releases []model.Release) (Answer, error) {
	answer := Answer{Records: map[model.Release][]*Record{}, Database: model.Database{Source: f.label}}
	if len(releases) == 0 {
		return answer, nil
	}
	byEcosystem := map[model.Ecosystem][]model.Release{}
	for _, release := range releases {
		byEcosystem[release.Ecosystem] = append(byEcosystem[release.Ecosystem], release)
	}
	f.listing.Do(func() { f.files = f.list() })
	files := f.files
	shares := make([]share, len(byEcosystem))
	var wg sync.WaitGroup
	for i, ecosystem := range slices.Sorted(maps.Keys(byEcosystem)) {
		wg.Go(func() { shares[i] = f.lookup(ctx, files, ecosystem, byEcosystem[ecosystem]) })
	}
	wg.Wait()

	messages := slices.Clone(files.unreadable)
	for _, share := range shares {
		maps.Copy(answer.Records, share.records)
		messages = append(messages, share.problems...)
	}
	answer.Problems, answer.Database.Updated = problemsOf(messages), dateOf(shares)
	return answer, ctx.Err()
}

func (f *folder) list() *listing {
	files := new(listing)
	// A missing folder is told as the lack of each ecosystem, with the remedy.
	if info, err := os.Stat(f.dir); !os.IsNotExist(err) {
		files.walk(f.dir, ".", []os.FileInfo{info})
	}
	return files
}

// dateOf gives the time of the oldest download or, with none, of the newest record of the stalest ecosystem.
func dateOf(shares []share) time.Time {
	var newest, downloaded time.Time
	for _, share := range shares {
		if !share.newest.IsZero() && (newest.IsZero() || share.newest.Before(newest)) {
			newest = share.newest
		}
		if !share.downloaded.IsZero() && (downloaded.IsZero() || share.downloaded.Before(downloaded)) {
			downloaded = share.downloaded
		}
	}
	if downloaded.IsZero() {
		return newest
	}
	return downloaded
}

func (f *folder) lookup(ctx context.Context, files *listing, ecosystem model.Ecosystem, releases []model.Release) share {
	inputs, own := files.of(ecosystem)
	head, records, err := f.search(ctx, ecosystem, inputs, releases)
	if err != nil {
		return share{problems: []string{fmt.Sprintf("cannot index the %s advisories: %v", OSVName(ecosystem), err)}}
	}
	s := share{records: records, problems: head.unreadable, newest: head.newest}
	if own != nil {
		s.checkAge(own, f.now)
	} else if !head.covered {
		s.problems = append(s.problems, fmt.Sprintf("the advisory database (%s) has no %s advisories; %s", f.label, OSVName(ecosystem), f.remedy))
	}
	return s
}

// checkAge applies to an archive that Update wrote, wherever it has been copied since.
func (s *share) checkAge(archive *input, now time.Time) {
	text, err := sandbox.ReadHostFile(filepath.Join(filepath.Dir(archive.path), dateName))
	if os.IsNotExist(err) {
		return
	}
	s.downloaded = timestamp(strings.TrimSpace(string(text)))
	when := "on " + s.downloaded.Format(time.DateOnly) + ", over 7 days ago"
	if s.downloaded.IsZero() {
		when = "at an unknown time"
	}
	if now.Sub(s.downloaded) > maxAge {
		s.problems = append(s.problems, fmt.Sprintf("the %s advisories were downloaded %s; run `agent-audit db update`", OSVName(archive.ecosystem), when))
	}
}

// search asks the ecosystem's index, and builds it first if it is missing, outdated or damaged.
func (f *folder) search(ctx context.Context, ecosystem model.Ecosystem, inputs []input, releases []model.Release) (head header, records map[model.Release][]*Record, err error) {
	if len(inputs) == 0 {
		return head, nil, nil
	}
	stamp := stampOf(inputs)
	ask := func(data io.ReaderAt, size int64) error {
		x, err := openIndex(io.NewSectionReader(data, 0, size), ecosystem, stamp)
		if err == nil {
			head = x.header
			records, err = x.lookup(releases)
		}
		return err
	}
	build := func(out io.Writer) error { return buildIndex(ctx, out, ecosystem, inputs) }

	if held, ok := f.unsaved.Load(ecosystem); ok {
		if data := held.(*bytes.Reader); ask(data, data.Size()) == nil {
			return head, records, nil
		}
	}
	if dir, err := filepath.Abs(f.dir); err == nil && f.cacheDir != "" {
		path := filepath.Join(f.cacheDir, "index", string(ecosystem)+"-"+cacheName(dir))
		// A file that could not be read may be readable now, although it has not changed.
		if withFile(path, ask) == nil && len(head.unreadable) == 0 {
			return head, records, nil
		}
		if sandbox.WriteFile(path, build) == nil && withFile(path, ask) == nil {
			return head, records, nil
		}
	}
	var memory bytes.Buffer
	if err = build(&memory); err == nil {
		data := bytes.NewReader(memory.Bytes())
		f.unsaved.Store(ecosystem, data)
		err = ask(data, data.Size())
	}
	return head, records, err
}

func withFile(path string, use func(io.ReaderAt, int64) error) error {
	file, err := sandbox.OpenHostFile(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return use(file, info.Size())
}
