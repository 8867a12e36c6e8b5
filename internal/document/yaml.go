package document

import (
	"slices"
	"strings"
)

// maxAliased bounds the values that aliases stand for, since readers visit them once for each use.
const maxAliased = 100_000

// YAML reads a stream with LF line ends and gives the list of its documents. It knows what package
// managers write and people put in workspace files: no tags, merge keys or keys that are not text.
// General YAML libraries take several times as long as a whole scan may.
func YAML(data []byte) (*Node, error) {
	r := yamlReader{builder: newBuilder(data), line: 1, anchors: map[string]yamlAnchor{}}
	documents := &Node{kind: List, line: 1}
	r.startLine()
	for r.skip(); r.pos < len(r.source); r.skip() {
		if r.atMarker() {
			r.pos += len("---")
			continue
		}
		documents.children = append(documents.children, r.block(-1, false, 0))
		if r.skip(); r.column() >= 0 {
			r.fail("unexpected text or indentation")
		}
	}
	if r.err != nil {
		return nil, r.err
	}
	return documents, nil
}

// yamlReader keeps its first error and then acts as if the source had ended.
type yamlReader struct {
	builder
	err  error
	pos  int
	line int
	// lineStart and firstToken are offsets in the current line.
	lineStart, firstToken int
	// open holds the children of the containers being read, so that each gets one exact slice.
	open    []*Node
	anchors map[string]yamlAnchor
	aliased int
}

type yamlAnchor struct {
	node *Node
	size int
}

func (r *yamlReader) stop(err error) {
	if r.err == nil {
		r.err = err
	}
	r.pos = len(r.source)
}

func (r *yamlReader) fail(cause string) {
	r.stop(Errorf(r.line, "invalid or truncated YAML: %s", cause))
}

func (r *yamlReader) add(kind Kind, text string, depth int) *Node {
	node, err := r.node(kind, r.line, depth)
	if err != nil {
		r.stop(err)
		return &Node{}
	}
	node.text = text
	return node
}

// block reads the value that follows a key or a dash in the column parent.
func (r *yamlReader) block(parent int, afterKey bool, depth int) *Node {
	r.skip()
	column, ownLine := r.column(), r.pos == r.firstToken
	// A list may stand in its key's own column.
	if column < 0 || depth > maxDepth || ownLine && column <= parent && (column < parent || !afterKey || !r.at('-')) {
		return r.add(Scalar, "", depth)
	}
	switch mayNest := ownLine || !afterKey; {
	case r.peek() == '&':
		return r.anchored(func() *Node { return r.block(parent, true, depth+1) })
	case r.peek() == '|', r.peek() == '>':
		return r.add(Scalar, r.blockScalar(parent), depth)
	case mayNest && r.at('-'):
		return r.collection(List, column, depth)
	case mayNest && (r.at('?') || r.atKey()):
		return r.collection(Map, column, depth)
	}
	return r.inline(parent, false, depth)
}

func (r *yamlReader) collection(kind Kind, column, depth int) *Node {
	node, first := r.add(kind, "", depth), len(r.open)
	for r.column() == column && (kind == Map || r.at('-')) {
		line, key, afterKey := r.line, "", kind == Map && !r.at('?')
		if kind == Map {
			key = r.blockKey(column, depth)
		} else {
			r.pos++
		}
		r.adopt(r.block(column, afterKey, depth+1), key, line)
		if r.skip(); r.column() >= 0 && (r.column() > column || r.pos != r.firstToken) {
			r.fail("unexpected text or indentation")
		}
	}
	return r.closed(node, first)
}

// blockKey reads a key and its colon. Very long keys are written as "? key", with the colon below.
func (r *yamlReader) blockKey(column, depth int) (key string) {
	if r.at('?') {
		r.pos++
		key = r.block(column, false, depth+1).text
		r.skip()
	} else {
		key = r.scalar(false)
	}
	if !r.at(':') {
		r.fail("expected a key and a colon")
		return ""
	}
	r.pos++
	return key
}

func (r *yamlReader) adopt(child *Node, key string, line int) {
	if key == "<<" {
		r.stop(Errorf(line, "YAML merge keys are not supported"))
	}
	child.Key, child.line = key, int32(line)
	r.open = append(r.open, child)
}

func (r *yamlReader) closed(node *Node, first int) *Node {
	if err := CheckEntries(len(r.open)-first, node.Line()); err != nil {
		r.stop(err)
	}
	node.children, r.open = slices.Clone(r.open[first:]), r.open[:first]
	return node
}

// inline reads a value that indentation does not shape.
func (r *yamlReader) inline(parent int, inFlow bool, depth int) *Node {
	switch r.peek() {
	case '{':
		return r.flow(Map, '}', depth)
	case '[':
		return r.flow(List, ']', depth)
	case '*':
		return r.alias(depth)
	case '"', '\'':
		return r.add(Scalar, r.scalar(inFlow), depth)
	case '!', '&':
		r.stop(Errorf(r.line, "YAML tags, and anchors within brackets, are not supported"))
	}
	node := r.add(Scalar, "", depth)
	if text := r.foldedPlain(parent, inFlow); text != "null" && text != "~" {
		node.text = text
	}
	return node
}

func (r *yamlReader) flow(kind Kind, closer byte, depth int) *Node {
	node, first := r.add(kind, "", depth), len(r.open)
	r.take(r.peek())
	for r.err == nil && !r.take(closer) {
		line, key := r.line, ""
		if kind == Map {
			key = r.scalar(true)
			r.take(':')
		}
		r.adopt(r.inline(-1, true, depth+1), key, line)
		if !r.take(',') && r.peek() != closer {
			r.fail("expected a comma or " + string(closer))
		}
	}
	return r.closed(node, first)
}

func (r *yamlReader) anchored(read func() *Node) *Node {
	// Long text costs a reader as much as many values do.
	const bytesPerValue = 64
	weight := func() int { return r.count + r.aliased + r.pos/bytesPerValue }
	name, before := r.anchorName(), weight()
	node := read()
	r.anchors[name] = yamlAnchor{node, weight() - before}
	return node
}

func (r *yamlReader) alias(depth int) *Node {
	node := r.add(Scalar, "", depth)
	anchor, found := r.anchors[r.anchorName()]
	switch r.aliased += anchor.size; {
	case !found:
		r.fail("an alias has no anchor")
	case r.aliased > maxAliased:
		r.stop(Errorf(r.line, "aliases stand for more than the limit of %d values", maxAliased))
	default:
		*node = *anchor.node
	}
	return node
}

func (r *yamlReader) anchorName() string {
	start := r.pos
	for r.pos < len(r.source) && strings.IndexByte(" \t\n,]}", r.peek()) < 0 {
		r.pos++
	}
	return r.source[min(start+1, r.pos):r.pos]
}
