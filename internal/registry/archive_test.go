package registry

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"io/fs"
	"testing"
	"testing/fstest"

	"github.com/org/agent-audit/internal/testkit"
)

func tarOf(t *testing.T, headers ...tar.Header) []byte {
	var data bytes.Buffer
	stream, _ := gzip.NewWriterLevel(&data, gzip.BestSpeed)
	archive := tar.NewWriter(stream)
	for _, header := range headers {
		testkit.Must(t, archive.WriteHeader(&header))
		_, err := archive.Write(make([]byte, header.Size))
		testkit.Must(t, err)
	}
	testkit.Must(t, archive.Close())
	testkit.Must(t, stream.Close())
	return data.Bytes()
}

func TestAnArchiveGivesOnlyItsRegularFiles(t *testing.T) {
	tree, err := unpack(tarOf(t,
		tar.Header{Name: "./p/lib/a.js", Size: 3}, tar.Header{Name: "p/../../out", Size: 1}, tar.Header{Name: "/p/absolute", Size: 1},
		tar.Header{Name: "p/link", Typeflag: tar.TypeSymlink, Linkname: "lib/a.js"}, tar.Header{Name: "p/hard", Typeflag: tar.TypeLink, Linkname: "p/lib/a.js"},
	), 1)
	testkit.Must(t, err)
	testkit.Must(t, fstest.TestFS(tree, "lib/a.js"))
	top, _ := fs.Glob(tree, "*")
	testkit.Equal(t, top, []string{"lib"})
}

func TestBadArchivesAreRefused(t *testing.T) {
	many := make([]tar.Header, maxEntries+1)
	for i := range many {
		many[i].Name = "p/a"
	}
	for want, archive := range map[string][]byte{
		"unpacks to more than":     tarOf(t, tar.Header{Name: "p/a", Size: minUnpacked + 1}),
		"more than 50000 entries":  tarOf(t, many...),
		"both a file and a folder": tarOf(t, tar.Header{Name: "p/a"}, tar.Header{Name: "p/a/b"}),
		"unexpected EOF":           tarOf(t, tar.Header{Name: "p/a", Size: 1 << 20})[:200],
		"invalid header":           []byte("<html>Sign in</html>"),
	} {
		_, err := unpack(archive, 1)
		testkit.Contains(t, fmt.Sprint(err), want)
	}
}
