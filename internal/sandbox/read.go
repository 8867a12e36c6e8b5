package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileSize is the largest file that is read from a checkout.
const MaxFileSize = 256 << 20

// ReadFile reads a regular file of at most limit bytes. Its errors leave the name to the caller.
func ReadFile(fsys fs.FS, name string, limit int64) ([]byte, error) {
	file, err := fsys.Open(name)
	if err != nil {
		return nil, Cause(err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err == nil {
		err = checkFile(info.Mode().IsRegular(), info.Size(), limit)
	}
	if err != nil {
		return nil, Cause(err)
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, Cause(err)
}

func checkFile(regular bool, size, limit int64) error {
	switch {
	case !regular:
		return errors.New("not a regular file")
	case size > limit:
		return fmt.Errorf("larger than the limit of %d MB", limit>>20)
	}
	return nil
}

// ReadText reads a file as UTF-8 with LF line ends, whatever byte order mark it was saved with.
func ReadText(fsys fs.FS, name string) ([]byte, error) {
	data, err := ReadFile(fsys, name, MaxFileSize)
	if err != nil {
		return nil, err
	}
	return Text(data)
}

// Text is ReadText for bytes already read. It gives data itself when there is nothing to change.
func Text(data []byte) (text []byte, err error) {
	const lowestMarkStart = 0xEF
	if text = data; len(data) > 0 && data[0] >= lowestMarkStart {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	}
	return text, err
}

// Cause strips the operation and path from a file error, so that messages name no path of the host.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// IsAbsent reports whether an error says that there is no such file, also because a file stands where a folder would.
func IsAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
