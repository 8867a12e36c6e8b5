package document

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/pelletier/go-toml/v2/unstable"
)

// TOML reads a TOML document. An array of tables becomes a list of maps.
func TOML(data []byte) (*Node, error) {
	// The parser holds a whole array or dotted key before any of it can be counted.
	if bytes.Count(data, []byte(","))+bytes.Count(data, []byte(".")) > maxNodes {
		return nil, Errorf(1, "more than the limit of %d values", maxNodes)
	}
	r := tomlReader{builder: newBuilder(data), tables: map[tableKey]*Node{}}
	r.parser.Reset(data)
	root := &Node{kind: Map, line: 1}
	table := root
	for r.parser.NextExpression() {
		var err error
		switch expression := r.parser.Expression(); expression.Kind {
		case unstable.KeyValue:
			err = r.assign(table, expression, 0)
		case unstable.Table, unstable.ArrayTable:
			table, err = r.header(root, expression)
		}
		if err != nil {
			return nil, err
		}
	}
	if syntax, ok := errors.AsType[*unstable.ParserError](r.parser.Error()); ok {
		offset := len(data)
		if len(syntax.Highlight) > 0 {
			offset = cap(data) - cap(syntax.Highlight)
		}
		return nil, Errorf(r.lineAt(max(offset, 0)), "invalid or truncated TOML: %s", syntax.Message)
	}
	return root, r.parser.Error()
}

type tomlReader struct {
	builder
	parser unstable.Parser
	// tables finds the tables that later headers and dotted keys may reopen.
	tables map[tableKey]*Node
}

type tableKey struct {
	parent *Node
	name   string
}

func (r *tomlReader) header(table *Node, expression *unstable.Node) (*Node, error) {
	var err error
	keys := expression.Key()
	for depth := 0; err == nil && keys.Next(); depth++ {
		if expression.Kind == unstable.ArrayTable && keys.IsLast() {
			return r.appendTable(table, keys.Node(), depth)
		}
		table, err = r.reopen(table, keys.Node(), Map, depth)
	}
	return table, err
}

func (r *tomlReader) appendTable(parent *Node, key *unstable.Node, depth int) (*Node, error) {
	list, err := r.reopen(parent, key, List, depth)
	if err != nil {
		return nil, err
	}
	if err := CheckEntries(len(list.children)+1, list.Line()); err != nil {
		return nil, err
	}
	table, err := r.node(Map, r.lineOf(key), depth)
	list.children = append(list.children, table)
	return table, err
}

// reopen finds or makes a child. A path through an array of tables means its latest table.
func (r *tomlReader) reopen(parent *Node, key *unstable.Node, kind Kind, depth int) (*Node, error) {
	name := r.textOf(key)
	if child := r.tables[tableKey{parent, name}]; child != nil {
		if kind == Map && child.kind == List {
			return child.children[len(child.children)-1], nil
		}
		return child, nil
	}
	child, err := r.node(kind, r.lineOf(key), depth)
	if err != nil {
		return nil, err
	}
	child.Key = name
	parent.children = append(parent.children, child)
	r.tables[tableKey{parent, name}] = child
	return child, nil
}

func (r *tomlReader) assign(table *Node, pair *unstable.Node, depth int) (err error) {
	keys := pair.Key()
	for ; keys.Next() && !keys.IsLast(); depth++ {
		if table, err = r.reopen(table, keys.Node(), Map, depth); err != nil {
			return err
		}
	}
	value, err := r.value(pair.Value(), r.lineOf(keys.Node()), depth+1)
	if err != nil {
		return err
	}
	value.Key = r.textOf(keys.Node())
	table.children = append(table.children, value)
	return nil
}

func (r *tomlReader) value(source *unstable.Node, line, depth int) (*Node, error) {
	if source.Raw.Length > 0 {
		line = r.lineOf(source)
	}
	node, err := r.node(Scalar, line, depth)
	if err != nil {
		return nil, err
	}
	switch children := source.Children(); source.Kind {
	case unstable.InlineTable:
		node.kind = Map
		for err == nil && children.Next() {
			err = r.assign(node, children.Node(), depth)
		}
	case unstable.Array:
		node.kind = List
		for err == nil && children.Next() {
			var child *Node
			child, err = r.value(children.Node(), line, depth+1)
			node.children = append(node.children, child)
			err = cmp.Or(err, CheckEntries(len(node.children), line))
		}
	default:
		node.text = r.textOf(source)
	}
	return node, err
}

func (r *tomlReader) lineOf(source *unstable.Node) int {
	return r.lineAt(int(source.Raw.Offset))
}

// textOf gives a slice of the source for a bare or plainly quoted value, and else a copy.
func (r *tomlReader) textOf(source *unstable.Node) string {
	raw := r.source[source.Raw.Offset:][:source.Raw.Length]
	if len(raw) == len(source.Data)+2 {
		raw = raw[1 : len(raw)-1]
	}
	if raw == string(source.Data) {
		return raw
	}
	return string(source.Data)
}
