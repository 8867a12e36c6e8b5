// Package document reads structured text into one lenient tree that remembers lines.
//
// Lockfiles in the wild hold fields of unexpected types. A reader asks the tree for what it needs
// and gets nothing, never an error, for what is absent or of another shape.
//
// A tree's strings lie in the bytes that it was read from, so those must not change while the strings are in use.
package document

import (
	"fmt"
	"strings"
	"unsafe"
)

const (
	maxDepth = 200
	maxNodes = 4_000_000
	// MaxEntries bounds one map or list, each of whose entries may become a package.
	MaxEntries = 400_000
)

// Kind is the shape of a node.
type Kind uint8

// The shapes. Numbers and booleans are scalars that keep their spelling; null is an empty scalar.
const (
	Scalar Kind = iota
	Map
	List
)

// Node is a value. All methods accept a nil node.
type Node struct {
	// Key is the node's name in its parent map.
	Key      string
	text     string
	children []*Node
	line     int32
	kind     Kind
}

// Get follows keys through maps. Of repeated keys the last counts, as it does for package managers.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		children := n.Children()
		n = nil
		for i := len(children) - 1; i >= 0 && n == nil; i-- {
			if children[i].Key == key {
				n = children[i]
			}
		}
	}
	return n
}

// Text gives the scalar that keys lead to, or "".
func (n *Node) Text(keys ...string) string {
	if n = n.Get(keys...); n == nil {
		return ""
	}
	return n.text
}

// True reports whether keys lead to the boolean true.
func (n *Node) True(keys ...string) bool {
	return n.Text(keys...) == "true"
}

// Children gives the members of the map or list that keys lead to, in the file's order.
func (n *Node) Children(keys ...string) []*Node {
	if n = n.Get(keys...); n == nil {
		return nil
	}
	return n.children
}

// Texts gives the scalars in the list that keys lead to.
func (n *Node) Texts(keys ...string) []string {
	var texts []string
	for _, child := range n.Children(keys...) {
		if child.kind == Scalar {
			texts = append(texts, child.text)
		}
	}
	return texts
}

// Line gives the line of what keys lead to or, when that is absent, of the node itself.
func (n *Node) Line(keys ...string) int {
	if found := n.Get(keys...); found != nil {
		return int(found.line)
	}
	if n == nil {
		return 0
	}
	return int(n.line)
}

// Is reports whether the node exists and has the given shape.
func (n *Node) Is(kind Kind) bool {
	return n != nil && n.kind == kind
}

// Error is a fault at a line of a file.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string { return e.Message }

// Errorf makes an Error.
func Errorf(line int, format string, args ...any) error {
	return &Error{line, fmt.Sprintf(format, args...)}
}

// CheckEntries refuses a list that has grown past MaxEntries.
func CheckEntries(count, line int) error {
	if count > MaxEntries {
		return Errorf(line, "more than the limit of %d entries", MaxEntries)
	}
	return nil
}

// builder allocates nodes in blocks and counts lines as a parser moves through the source.
type builder struct {
	source string
	block  []Node
	count  int
	offset int
	breaks int
}

// newBuilder does not copy data: a lockfile's text is much of a scan's memory.
func newBuilder(data []byte) builder {
	return builder{source: unsafe.String(unsafe.SliceData(data), len(data))}
}

// lineAt is cheap as long as offsets mostly rise.
func (b *builder) lineAt(offset int) int {
	offset = min(offset, len(b.source))
	if offset < b.offset {
		b.breaks -= strings.Count(b.source[offset:b.offset], "\n")
	} else {
		b.breaks += strings.Count(b.source[b.offset:offset], "\n")
	}
	b.offset = offset
	return b.breaks + 1
}

func (b *builder) node(kind Kind, line, depth int) (*Node, error) {
	if depth > maxDepth {
		return nil, Errorf(line, "nested deeper than the limit of %d levels", maxDepth)
	}
	if b.count++; b.count > maxNodes {
		return nil, Errorf(line, "more than the limit of %d values", maxNodes)
	}
	if len(b.block) == 0 {
		b.block = make([]Node, min(max(b.count, 32), 2048))
	}
	node := &b.block[0]
	b.block = b.block[1:]
	node.kind, node.line = kind, int32(line)
	return node, nil
}
