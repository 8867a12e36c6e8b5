package migrate

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/agent/linediff"
)

// change is what a step does to one file. Its names differ only for a file that was moved.
type change struct {
	from, to      string
	before, after file
}

// changes compares a step's edits with the files before it.
func changes(files *overlay, edits map[string]file) ([]change, error) {
	byName := map[string]change{}
	for name, after := range edits {
		before, err := files.get(name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		byName[name] = change{name, name, before, after}
	}
	var list []change
	names := slices.Sorted(maps.Keys(edits))
	for _, name := range names {
		c := byName[name]
		if source := byName[c.after.From]; c.before.Absent && source.after.Absent && !source.before.Absent {
			byName[name] = change{source.from, name, source.before, c.after}
			delete(byName, source.from)
		}
	}
	for _, name := range names {
		c := byName[name]
		if c.from != c.to || c.before.Absent != c.after.Absent || c.before.Executable != c.after.Executable || !bytes.Equal(c.before.Data, c.after.Data) {
			list = append(list, c)
		}
	}
	return list, nil
}

// diff gives the change as git would, with paths from the repository's root.
func (c change) diff(prefix string) string {
	from, to := path.Join(prefix, c.from), path.Join(prefix, c.to)
	oldLabel, newLabel := quoteName("a/"+from), quoteName("b/"+to)
	var text strings.Builder
	fmt.Fprintf(&text, "diff --git %s %s\n", oldLabel, newLabel)
	switch oldMode, newMode := modeOf(c.before.Executable), modeOf(c.after.Executable); {
	case c.before.Absent:
		oldLabel = "/dev/null"
		fmt.Fprintf(&text, "new file mode 100%o\n", newMode)
	case c.after.Absent:
		newLabel = "/dev/null"
		fmt.Fprintf(&text, "deleted file mode 100%o\n", oldMode)
	case oldMode != newMode:
		fmt.Fprintf(&text, "old mode 100%o\nnew mode 100%o\n", oldMode, newMode)
	}
	if from != to {
		fmt.Fprintf(&text, "rename from %s\nrename to %s\n", quoteName(from), quoteName(to))
	}
	if bytes.Equal(c.before.Data, c.after.Data) {
		return text.String()
	}
	// With the blobs' names, git am --3way can merge into a file that has moved on.
	fmt.Fprintf(&text, "index %x..%x\n", blobName(c.before), blobName(c.after))
	if bytes.IndexByte(c.before.Data, 0) >= 0 || bytes.IndexByte(c.after.Data, 0) >= 0 {
		return text.String() + binaryPatch(c.after.Data)
	}
	fmt.Fprintf(&text, "--- %s\n+++ %s\n", oldLabel, newLabel)
	return text.String() + linediff.Unified(string(c.before.Data), string(c.after.Data))
}

func blobName(f file) (name [sha1.Size]byte) {
	if f.Absent {
		return name
	}
	return sha1.Sum(append(fmt.Appendf(nil, "blob %d\x00", len(f.Data)), f.Data...))
}

// quoteName sets an unusual name in git's C-style quotes.
func quoteName(name string) string {
	var quoted strings.Builder
	for _, b := range []byte(name) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			fmt.Fprintf(&quoted, `\%03o`, b)
		} else {
			quoted.WriteByte(b)
		}
	}
	if quoted.String() == name && !strings.Contains(name, " ") {
		return name
	}
	return `"` + quoted.String() + `"`
}

// binaryPatch gives a file's whole new content, deflated and in git's base 85. Git takes UTF-16 in no other form.
func binaryPatch(data []byte) string {
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	const digits = "0123456789" + letters + "!#$%&()*+-;<=>?@^_`{|}~"
	var deflated bytes.Buffer
	writer := zlib.NewWriter(&deflated)
	_, _ = writer.Write(data) // A buffer takes all.
	_ = writer.Close()
	text := fmt.Appendf(nil, "GIT binary patch\nliteral %d\n", len(data))
	for line := range slices.Chunk(deflated.Bytes(), len(letters)) {
		text = append(text, letters[len(line)-1])
		for group := range slices.Chunk(line, 4) {
			value := binary.BigEndian.Uint32(append(group, 0, 0, 0))
			for weight := uint32(85 * 85 * 85 * 85); weight > 0; weight /= 85 {
				text = append(text, digits[value/weight%85])
			}
		}
		text = append(text, '\n')
	}
	return string(text) + "\n"
}
