package maven

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/org/agent-audit/internal/document"
)

const (
	maxPOMSize = 16 << 20
	maxNesting = 200
)

// element is a node of an XML document. Its methods accept nil, which stands for an absent element.
type element struct {
	name     string
	text     string
	line     int
	children []*element
}

func (e *element) child(name string) *element {
	for _, child := range e.all() {
		if child.name == name {
			return child
		}
	}
	return nil
}

func (e *element) all() []*element {
	if e == nil {
		return nil
	}
	return e.children
}

// value gives the text of a child.
func (e *element) value(name string) string {
	if child := e.child(name); child != nil {
		return child.text
	}
	return ""
}

// parseXML gives the root element of a document that sandbox.Text has read.
func parseXML(text []byte) (*element, error) {
	if len(text) > maxPOMSize {
		return nil, fmt.Errorf("larger than the limit of %d MB for a POM", maxPOMSize>>20)
	}
	text = asUTF8(text)
	if at := bytes.Index(text, []byte("<<<<<<< ")); at == 0 || at > 0 && text[at-1] == '\n' {
		return nil, document.Errorf(1+bytes.Count(text[:at], []byte("\n")), "merge conflict marker: finish the merge")
	}
	decoder := xml.NewDecoder(bytes.NewReader(withoutDeclaration(text)))
	decoder.Entity = xml.HTMLEntity
	root, err := readRoot(decoder)
	if err == nil {
		err = checkEnd(decoder)
	}
	if err == nil {
		return root, nil
	}
	line, _ := decoder.InputPos()
	reason := err.Error()
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		reason = syntax.Msg
	}
	return nil, document.Errorf(line, "not valid XML: %s", reason)
}

// asUTF8 makes any declared encoding readable. Coordinates are ASCII, so only UTF-16 needs decoding;
// in the others it is enough to replace the bytes of names and comments.
func asUTF8(text []byte) []byte {
	for start, order := range map[string]unicode.Endianness{"<\x00": unicode.LittleEndian, "\x00<": unicode.BigEndian} {
		if bytes.HasPrefix(text, []byte(start)) {
			decoded, _ := unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder().Bytes(text)
			return decoded
		}
	}
	return bytes.ToValidUTF8(text, []byte("?"))
}

// withoutDeclaration drops <?xml ...?>, but not its lines: the decoder refuses every version and encoding but its own.
func withoutDeclaration(text []byte) []byte {
	head, rest, _ := bytes.Cut(text, []byte("?>"))
	if !bytes.HasPrefix(bytes.TrimSpace(head), []byte("<?xml")) {
		return text
	}
	return append(bytes.Repeat([]byte("\n"), bytes.Count(head, []byte("\n"))), rest...)
}

// checkEnd refuses elements after the root, which would go unread. Other litter there is common in published POMs.
func checkEnd(decoder *xml.Decoder) error {
	for token, err := decoder.RawToken(); err == nil; token, err = decoder.RawToken() {
		if start, ok := token.(xml.StartElement); ok {
			return fmt.Errorf("<%s> after the end of the project", start.Name.Local)
		}
	}
	return nil
}

func readRoot(decoder *xml.Decoder) (*element, error) {
	var open []*element
	var text strings.Builder
	for {
		line, _ := decoder.InputPos()
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) {
			return nil, errors.New("the file ends before </project>")
		} else if err != nil {
			return nil, err
		}
		last := len(open) - 1
		switch token := token.(type) {
		case xml.StartElement:
			if len(open) == maxNesting {
				return nil, fmt.Errorf("nested deeper than %d elements", maxNesting)
			}
			open = append(open, &element{name: token.Name.Local, line: line})
			text.Reset()
		case xml.CharData:
			if last >= 0 && open[last].children == nil {
				text.Write(bytes.TrimSpace(token))
			}
		case xml.EndElement:
			if last < 0 || open[last].name != token.Name.Local {
				return nil, fmt.Errorf("unexpected </%s>", token.Name.Local)
			}
			if last == 0 {
				return open[0], nil
			}
			open[last].text = text.String()
			open[last-1].children = append(open[last-1].children, open[last])
			open = open[:last]
			text.Reset()
		}
	}
}
