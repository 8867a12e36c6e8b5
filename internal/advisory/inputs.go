package advisory

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

const archiveName = "all.zip"

// input is a file of a database folder: a record, or an archive of them.
type input struct {
	// name is relative to the folder, for messages.
	name, path string
	info       fs.FileInfo
	zipped     bool
	// ecosystem is set for an archive that lies in an ecosystem's folder. Other inputs may hold any.
	ecosystem model.Ecosystem
}

// listing is what a database folder holds.
type listing struct {
	inputs     []input
	unreadable []string
}

// walk lists dir at any depth. It follows links, as the folder is the user's own, but not in circles.
func (l *listing) walk(dir, name string, ancestors []fs.FileInfo) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		l.unreadable = append(l.unreadable, unreadable(name, err))
	}
	for _, entry := range entries {
		in := input{name: path.Join(name, entry.Name()), path: filepath.Join(dir, entry.Name())}
		in.zipped = strings.EqualFold(entry.Name(), archiveName)
		wanted := in.zipped || isRecordName(entry.Name())
		if entry.Name() == ".git" || !wanted && entry.Type().IsRegular() {
			continue
		}
		in.info, err = os.Stat(in.path)
		switch {
		case err == nil && in.info.IsDir():
			if !slices.ContainsFunc(ancestors, func(other fs.FileInfo) bool { return os.SameFile(other, in.info) }) {
				l.walk(in.path, in.name, append(ancestors, in.info))
			}
		case !wanted:
		case err != nil:
			l.unreadable = append(l.unreadable, unreadable(in.name, err))
		case !in.info.Mode().IsRegular():
			l.unreadable = append(l.unreadable, unreadable(in.name, errors.New("not a regular file")))
		default:
			if in.zipped {
				in.ecosystem = ecosystemNamed(filepath.Base(dir))
			}
			l.inputs = append(l.inputs, in)
		}
	}
}

func ecosystemNamed(folder string) model.Ecosystem {
	for _, ecosystem := range model.Ecosystems {
		if strings.EqualFold(folder, OSVName(ecosystem)) {
			return ecosystem
		}
	}
	return ""
}

// of gives the inputs that may hold an ecosystem's records, and among them its own archive, if any.
// With that at hand other archives are left out, since a copy of the whole export has dozens.
func (l *listing) of(ecosystem model.Ecosystem) (inputs []input, own *input) {
	if i := slices.IndexFunc(l.inputs, func(in input) bool { return in.ecosystem == ecosystem }); i >= 0 {
		own = &l.inputs[i]
	}
	for _, in := range l.inputs {
		if !in.zipped || in.ecosystem == ecosystem || in.ecosystem == "" && own == nil {
			inputs = append(inputs, in)
		}
	}
	return inputs, own
}

// stampOf changes whenever an index of the inputs has to be built again.
func stampOf(inputs []input) string {
	hash := sha256.New()
	fmt.Fprintln(hash, indexFormat)
	for _, in := range inputs {
		fmt.Fprintln(hash, in.name, in.info.Size(), in.info.ModTime().UnixNano(), uint32(in.info.Mode()))
	}
	return string(hash.Sum(nil))
}

// cacheName turns any text into a file name.
func cacheName(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:16])
}
