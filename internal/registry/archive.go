package registry

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

const (
	maxUnpacked = 256 << 20
	maxEntries  = 50_000
	maxPathSize = 512
	// An archive may grow to maxRatio times its size, and a small one to minUnpacked.
	maxRatio    = 100
	minUnpacked = 16 << 20
)

// unpacker gathers the regular files of an archive. Links, devices and paths that lead out are left out.
type unpacker struct {
	// depth is how many leading folders are cut from each path.
	depth       int
	limit, used int64
	entries     int
	files       map[string][]byte
}

// unpack reads a zip or a gzipped tar.
func unpack(archive []byte, depth int) (fs.FS, error) {
	u := &unpacker{depth: depth, limit: min(max(int64(len(archive))*maxRatio, minUnpacked), maxUnpacked), files: map[string][]byte{}}
	read := u.readTar
	if bytes.HasPrefix(archive, []byte("PK")) {
		read = u.readZip
	}
	if err := read(archive); err != nil {
		return nil, fmt.Errorf("cannot unpack the archive: %w", err)
	}
	return u.tree()
}

func (u *unpacker) readZip(archive []byte) error {
	reader, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return err
	}
	for _, file := range reader.File {
		content, err := file.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(u.add(file.Name, file.Mode().IsRegular(), file.FileInfo().Size(), content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) readTar(archive []byte) error {
	stream, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return err
	}
	// Extended headers unpack to any size without ever being an entry.
	reader := tar.NewReader(io.LimitReader(stream, u.limit+maxEntries*2048))
	for {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := u.add(header.Name, header.Typeflag == tar.TypeReg, header.Size, reader); err != nil {
			return err
		}
	}
}

func (u *unpacker) add(name string, regular bool, size int64, content io.Reader) error {
	if u.entries++; u.entries > maxEntries {
		return fmt.Errorf("it has more than %d entries", maxEntries)
	}
	if size < 0 || size > u.limit-u.used {
		return fmt.Errorf("it unpacks to more than %d MB", u.limit>>20)
	}
	u.used += size
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	parts := strings.SplitN(name, "/", u.depth+1)
	if !regular || !fs.ValidPath(name) || name == "." || len(name) > maxPathSize || len(parts) <= u.depth {
		return nil
	}
	data := make([]byte, size)
	_, err := io.ReadFull(content, data)
	u.files[parts[u.depth]] = data
	return err
}

// tree packs the files into an uncompressed zip, whose reader is a read-only fs.FS with an index.
func (u *unpacker) tree() (fs.FS, error) {
	names := slices.Sorted(maps.Keys(u.files))
	packed := bytes.NewBuffer(make([]byte, 0, u.used+int64(len(names))*256))
	writer := zip.NewWriter(packed)
	for _, name := range names {
		if at, _ := slices.BinarySearch(names, name+"/"); at < len(names) && strings.HasPrefix(names[at], name+"/") {
			return nil, errors.New("cannot unpack the archive: a path is both a file and a folder")
		}
		file, err := writer.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		if err == nil {
			_, err = file.Write(u.files[name])
		}
		if err != nil {
			return nil, err
		}
		delete(u.files, name)
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	return zip.NewReader(bytes.NewReader(packed.Bytes()), int64(packed.Len()))
}
