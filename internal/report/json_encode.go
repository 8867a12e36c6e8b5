package report

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"
)

const (
	jsonIndent = "  "
	// maxPieces bounds the pieces that are in memory at once.
	maxPieces     = 8
	itemsPerPiece = 256
)

// Structs and maps cannot repeat a name, so the encoder need not keep track of them.
var jsonOptions = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), json.Deterministic(true))

// piece renders a part of a document. It may use the empty buffer for what it returns.
type piece func(*bytes.Buffer) ([]byte, error)

// longList is a list that was taken out of a document, so that its items can be encoded side by side.
type longList struct {
	// opening is the text that leads up to the items. It starts a line, so no string can hold it.
	opening string
	pieces  []piece
}

// detach empties the list that a document has under the given name, depth levels down, and cuts it into pieces.
// Each item gets one line, which is a third shorter than an indented item and twice as quick to write.
func detach[T any](list *[]T, name string, depth int) longList {
	margin := "\n" + strings.Repeat(jsonIndent, depth)
	long := longList{opening: margin + `"` + name + `": [`}
	left := len(*list)
	for items := range slices.Chunk(*list, itemsPerPiece) {
		left -= len(items)
		last := left == 0
		long.pieces = append(long.pieces, func(buffer *bytes.Buffer) ([]byte, error) {
			for i := range items {
				buffer.WriteString(margin)
				buffer.WriteString(jsonIndent)
				if err := json.MarshalWrite(buffer, &items[i], jsonOptions); err != nil {
					return nil, err
				}
				if last && i == len(items)-1 {
					buffer.WriteString(margin)
				} else {
					buffer.WriteByte(',')
				}
			}
			return logSafe(buffer.Bytes()), nil
		})
	}
	*list = nil
	return long
}

// encode writes a value as indented JSON that is safe to print in a CI log. It puts back the lists
// that were detached from it, which must be given in the document's order.
func encode(w io.Writer, value any, lists ...longList) error {
	rest, err := json.Marshal(value, jsonOptions, jsontext.WithIndent(jsonIndent))
	if err != nil {
		return err
	}
	rest = logSafe(rest)
	var pieces []piece
	for _, list := range lists {
		start := bytes.Index(rest, []byte(list.opening+"]"))
		if start < 0 {
			return fmt.Errorf("the document has no place for the list %q", list.opening)
		}
		end := start + len(list.opening)
		pieces = append(append(pieces, verbatim(rest[:end])), list.pieces...)
		rest = rest[end:]
	}
	return writePieces(w, append(pieces, verbatim(append(rest, '\n'))))
}

func verbatim(text []byte) piece {
	return func(*bytes.Buffer) ([]byte, error) { return text, nil }
}

// writePieces renders pieces side by side and writes them in order, up to the first failure.
func writePieces(w io.Writer, pieces []piece) error {
	buffers := sync.Pool{New: func() any { return new(bytes.Buffer) }}
	var group errgroup.Group
	group.SetLimit(min(2*runtime.GOMAXPROCS(0), maxPieces))
	// Each piece waits for the outcome of the one before it.
	outcome := make(chan error, 1)
	outcome <- nil
	for _, render := range pieces {
		before, own := outcome, make(chan error, 1)
		outcome = own
		group.Go(func() error {
			buffer := buffers.Get().(*bytes.Buffer)
			defer buffers.Put(buffer)
			buffer.Reset()
			text, err := render(buffer)
			if earlier := <-before; earlier != nil {
				err = earlier
			} else if err == nil {
				_, err = w.Write(text)
			}
			own <- err
			return err
		})
	}
	return group.Wait()
}

// logSafe escapes what JSON allows in a string but a log or terminal would act on.
func logSafe(text []byte) []byte {
	if marker := []byte("##["); bytes.Contains(text, marker) {
		text = bytes.ReplaceAll(text, marker, []byte(`\u0023#[`))
	}
	var safe []byte
	copied := 0
	for i := skipASCII(text, 0); i < len(text); i = skipASCII(text, i) {
		r, size := utf8.DecodeRune(text[i:])
		if hidden(r) {
			safe, copied = append(safe, text[copied:i]...), i+size
			for _, unit := range utf16.AppendRune(nil, r) {
				safe = fmt.Appendf(safe, `\u%04x`, unit)
			}
		}
		i += size
	}
	if copied == 0 {
		return text
	}
	return append(safe, text[copied:]...)
}

// skipASCII gives the place of the next byte above '~', or the end. It tests eight bytes at a time.
func skipASCII(text []byte, i int) int {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(text); i += 8 {
		if word := binary.LittleEndian.Uint64(text[i:]); (word|(word+ones))&highBits != 0 {
			break
		}
	}
	for i < len(text) && text[i] <= '~' {
		i++
	}
	return i
}

// digest gives 16 bytes that stand for a document's content.
func digest(document any) ([]byte, error) {
	hash := sha256.New()
	err := encode(hash, document)
	return hash.Sum(nil)[:16], err
}
