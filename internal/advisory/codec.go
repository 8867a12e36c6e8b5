package advisory

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/org/agent-audit/internal/model"
)

// encoder and decoder hold the index's binary form: numbers as varints, strings and lists after their length.
type encoder []byte

func (e *encoder) number(n uint64) { *e = binary.AppendUvarint(*e, n) }
func (e *encoder) count(n int)     { e.number(uint64(n)) }

func (e *encoder) text(s string) {
	e.count(len(s))
	*e = append(*e, s...)
}

func (e *encoder) flag(set bool) {
	if set {
		e.number(1)
	} else {
		e.number(0)
	}
}

func (e *encoder) time(t time.Time) {
	e.number(uint64(t.Unix()))
	e.count(t.Nanosecond())
}

func (e *encoder) texts(list []string) {
	e.count(len(list))
	for _, s := range list {
		e.text(s)
	}
}

func (e *encoder) block(b block) { *e = b.append(*e) }

func (e *encoder) extent(x *extent) {
	e.count(len(x.intervals))
	for _, i := range x.intervals {
		e.text(string(i.order))
		e.text(i.from)
		e.text(i.to)
		e.flag(i.inclusive)
		e.text(i.fix)
	}
	e.text(x.listed)
}

// record writes all of a record but its extent.
func (e *encoder) record(r *Record) {
	for _, s := range []string{r.ID, string(r.Kind), r.Summary, r.Details, string(r.Severity), r.CVSS} {
		e.text(s)
	}
	e.number(math.Float64bits(r.Score))
	e.time(r.Published)
	e.texts(r.Aliases)
	e.texts(r.CWEs)
	e.count(len(r.Symbols))
	for _, symbols := range r.Symbols {
		e.text(symbols.Import)
		e.texts(symbols.Names)
	}
}

// decoder reads blocks whose checksum held. The strings that it gives share the block's memory.
// Past the end it gives zero values.
type decoder string

func (d *decoder) take(n int) string {
	n = min(n, len(*d))
	taken := (*d)[:n]
	*d = (*d)[n:]
	return string(taken)
}

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint([]byte((*d)[:min(len(*d), binary.MaxVarintLen64)]))
	d.take(max(size, 1))
	return n
}

func (d *decoder) count() int      { return int(min(d.number(), uint64(len(*d)))) }
func (d *decoder) text() string    { return d.take(d.count()) }
func (d *decoder) time() time.Time { return time.Unix(int64(d.number()), int64(d.number())).UTC() }

func (d *decoder) texts() []string {
	list := make([]string, d.count())
	for i := range list {
		list[i] = d.text()
	}
	return list
}

func (d *decoder) block() block {
	var raw [blockSize]byte
	copy(raw[:], d.take(blockSize))
	return blockOf(raw)
}

func (d *decoder) extent(ecosystem model.Ecosystem) extent {
	intervals := make([]interval, d.count())
	for i := range intervals {
		intervals[i] = interval{model.Ecosystem(d.text()), d.text(), d.text(), d.number() == 1, d.text()}
	}
	return extent{ecosystem, intervals, d.text()}
}

func (d *decoder) record() *Record {
	r := &Record{ID: d.text(), Kind: model.Kind(d.text()), Summary: d.text(), Details: d.text()}
	r.Severity, r.CVSS, r.Score = model.Severity(d.text()), d.text(), math.Float64frombits(d.number())
	r.Published, r.Aliases, r.CWEs = d.time(), d.texts(), d.texts()
	for range d.count() {
		r.Symbols = append(r.Symbols, model.Symbols{Import: d.text(), Names: d.texts()})
	}
	return r
}
