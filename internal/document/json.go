package document

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"io"
	"slices"
	"strings"
)

// JSON reads one JSON value.
func JSON(data []byte) (*Node, error) {
	r := jsonReader{
		builder: newBuilder(data),
		// The decoder reads a bytes.Buffer in place.
		decoder: jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)),
	}
	root, err := r.value(0)
	if err == nil && strings.TrimSpace(r.source[r.decoder.InputOffset():]) != "" {
		err = Errorf(r.line(), "invalid JSON: text follows the document")
	}
	if err != nil {
		return nil, r.explain(err)
	}
	return root, nil
}

type jsonReader struct {
	builder
	decoder *jsontext.Decoder
	// open holds the children of the containers being read, so that each gets one exact slice.
	open []*Node
}

func (r *jsonReader) line() int {
	return r.lineAt(int(r.decoder.InputOffset()))
}

func (r *jsonReader) value(depth int) (*Node, error) {
	switch r.decoder.PeekKind() {
	case '{':
		return r.container(Map, '}', depth)
	case '[':
		return r.container(List, ']', depth)
	}
	text, err := r.scalar()
	if err != nil {
		return nil, err
	}
	node, err := r.node(Scalar, r.line(), depth)
	if err == nil {
		node.text = text
	}
	return node, err
}

func (r *jsonReader) container(kind Kind, closer jsontext.Kind, depth int) (*Node, error) {
	if _, err := r.decoder.ReadToken(); err != nil {
		return nil, err
	}
	node, err := r.node(kind, r.line(), depth)
	if err != nil {
		return nil, err
	}
	first := len(r.open)
	for r.decoder.PeekKind() != closer {
		var key string
		if kind == Map {
			if key, err = r.scalar(); err != nil {
				return nil, err
			}
		}
		child, err := r.value(depth + 1)
		if err != nil {
			return nil, err
		}
		child.Key = key
		r.open = append(r.open, child)
		if err := CheckEntries(len(r.open)-first, node.Line()); err != nil {
			return nil, err
		}
	}
	node.children, r.open = slices.Clone(r.open[first:]), r.open[:first]
	_, err = r.decoder.ReadToken()
	return node, err
}

// scalar gives a slice of the source unless the value has escapes.
func (r *jsonReader) scalar() (string, error) {
	raw, err := r.decoder.ReadValue()
	if err != nil {
		return "", err
	}
	end := int(r.decoder.InputOffset())
	text := r.source[end-len(raw) : end]
	switch {
	case text == "null":
		return "", nil
	case text[0] != '"':
		return text, nil
	case strings.IndexByte(text, '\\') < 0:
		return text[1 : len(text)-1], nil
	}
	// The decoder has checked the syntax; what is left is invalid UTF-8, which comes out replaced.
	unquoted, _ := jsontext.AppendUnquote(nil, raw)
	return string(unquoted), nil
}

func (r *jsonReader) explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return Errorf(r.line(), "the JSON ends early; the file may be truncated")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return Errorf(r.lineAt(int(syntax.ByteOffset)), "invalid JSON: %v", syntax.Err)
	}
	return err
}
