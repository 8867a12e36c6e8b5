package report

import (
	"bufio"
	"fmt"
	"io"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/org/agent-audit/internal/model"
)

func writeJSON(w io.Writer, r *model.Result, _ Options) error {
	return encode(w, r)
}

// encode streams a value as indented JSON that is safe to print in a CI log.
func encode(w io.Writer, value any) error {
	out := bufio.NewWriterSize(w, 64<<10)
	err := json.MarshalWrite(logSafeJSON{out}, value,
		jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	if err != nil {
		return err
	}
	_ = out.WriteByte('\n') // Flush reports the error
	return out.Flush()
}

// logSafeJSON escapes what JSON allows in a string but a log or terminal would act on.
// The encoder writes whole tokens, so neither a marker nor a character spans two writes.
type logSafeJSON struct {
	out *bufio.Writer
}

func (l logSafeJSON) Write(data []byte) (int, error) {
	written := 0
	for i, b := range data {
		if b != '#' && b <= '~' {
			continue
		}
		r, size := utf8.DecodeRune(data[i:])
		if hidden(r) || string(data[i:min(i+3, len(data))]) == "##[" {
			_, _ = l.out.Write(data[written:i]) // the last write repeats the error
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(l.out, `\u%04x`, unit)
			}
			written = i + size
		}
	}
	n, err := l.out.Write(data[written:])
	return written + n, err
}

// ReadJSON reads a saved result, and refuses one that the other packages could not trust.
func ReadJSON(data []byte) (*model.Result, error) {
	var r model.Result
	err := json.Unmarshal(data, &r)
	if err = checkSchema(r.Schema, err); err != nil {
		return nil, err
	}
	if err := check(&r); err != nil {
		return nil, err
	}
	return &r, nil
}

// checkSchema prefers the schema to the decoder's error: it comes first in a file, and explains more.
func checkSchema(schema int, decoding error) error {
	switch {
	case schema != 0 && schema != model.Schema:
		return fmt.Errorf("the result has schema %d, and this version of %s reads schema %d", schema, toolName, model.Schema)
	case decoding != nil:
		return fmt.Errorf("not a JSON result of %s: %w", toolName, decoding)
	case schema == 0:
		return fmt.Errorf("not a JSON result of %s: it has no schema number", toolName)
	}
	return nil
}

func check(r *model.Result) error {
	if r == nil {
		return checkSchema(0, nil)
	}
	if err := checkSchema(r.Schema, nil); err != nil {
		return err
	}
	if urgency(r.Status) < 0 {
		return fmt.Errorf("the result has the unknown status %q", r.Status)
	}
	for i := range r.Lockfiles {
		if err := checkEdges(&r.Lockfiles[i]); err != nil {
			return err
		}
	}
	return nil
}

func checkEdges(l *model.Lockfile) error {
	for i := range l.Packages {
		for _, edge := range l.Packages[i].Dependencies {
			if edge.To < 0 || edge.To >= len(l.Packages) {
				return fmt.Errorf("in lockfile %q, %q depends on package %d, which is not listed", l.Path, l.Packages[i].Label(), edge.To)
			}
		}
	}
	return nil
}
