package advisory

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v7"

	"github.com/org/agent-audit/internal/fetch"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
)

// DefaultExport is the bucket that OSV exports its records to.
const DefaultExport = "https://storage.googleapis.com/osv-vulnerabilities"

const (
	// dateName is the file beside an archive that holds the time of its download. A file's own
	// time would not survive copying.
	dateName       = "downloaded.txt"
	maxArchiveSize = 4 << 30
)

// Update downloads and indexes the ecosystems' records for OpenStored. An ecosystem that fails
// keeps its old copy and does not stop the others, unless the server stalls. progress may be nil.
func Update(ctx context.Context, client *fetch.Client, exportURL, cacheDir string, ecosystems []model.Ecosystem, progress func(string)) error {
	if progress == nil {
		progress = func(string) {}
	}
	store := stored(cacheDir, time.Now())
	var failures []error
	for i, ecosystem := range ecosystems {
		name := OSVName(ecosystem)
		progress("Downloading the " + name + " advisories")
		err := download(ctx, client, strings.TrimRight(exportURL, "/")+"/"+name+"/"+archiveName, filepath.Join(store.dir, name))
		if err == nil {
			progress("Indexing the " + name + " advisories")
			if problems := store.lookup(ctx, store.list(), ecosystem, nil).problems; len(problems) > 0 {
				err = errors.New(strings.Join(problems, "; "))
			}
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s advisories: %w", name, err))
		}
		if errors.Is(err, fetch.ErrStalled) && i < len(ecosystems)-1 {
			return errors.Join(append(failures, errors.New("the other ecosystems were not tried"))...)
		}
	}
	return errors.Join(failures...)
}

// download replaces the archive in dir once the new one has proved whole, and then its date.
func download(ctx context.Context, client *fetch.Client, url, dir string) error {
	var unwritable error
	err := client.Stream(ctx, fetch.Request{URL: url}, func(response *http.Response) error {
		err := sandbox.WriteChecked(filepath.Join(dir, archiveName), func(out io.Writer) error { return copyVerified(out, response) }, checkArchive)
		// Another download would not make room on the disk.
		if _, local := errors.AsType[*fs.PathError](err); local {
			unwritable = fmt.Errorf("cannot write to %s: %w", dir, sandbox.Cause(err))
			return nil
		}
		return err
	})
	if err = cmp.Or(err, unwritable); err != nil {
		return err
	}
	return sandbox.WriteFile(filepath.Join(dir, dateName), func(out io.Writer) error {
		_, err := fmt.Fprintln(out, time.Now().UTC().Format(time.RFC3339))
		return err
	})
}

func checkArchive(draft *os.File) error {
	info, err := draft.Stat()
	if err != nil {
		return err
	}
	if archive, err := zip.NewReader(draft, info.Size()); err != nil || len(archive.File) == 0 {
		return backoff.Permanent(errors.New("the answer is not a zip of advisories"))
	}
	return nil
}

// copyVerified checks the body against the bucket's checksum. A mirror may send none.
func copyVerified(out io.Writer, response *http.Response) error {
	hash := crc32.New(crc32.MakeTable(crc32.Castagnoli))
	size, err := io.Copy(io.MultiWriter(out, hash), io.LimitReader(response.Body, maxArchiveSize+1))
	if err != nil {
		return err
	}
	if size > maxArchiveSize {
		return backoff.Permanent(fmt.Errorf("larger than the limit of %d GB", maxArchiveSize>>30))
	}
	for field := range strings.SplitSeq(strings.Join(response.Header.Values("X-Goog-Hash"), ","), ",") {
		want, ok := strings.CutPrefix(strings.TrimSpace(field), "crc32c=")
		if ok && want != base64.StdEncoding.EncodeToString(hash.Sum(nil)) {
			return errors.New("the download does not match its checksum")
		}
	}
	return nil
}
