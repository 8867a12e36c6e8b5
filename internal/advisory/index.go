package advisory

import (
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"maps"
	"time"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/parallel"
)

// An index holds one ecosystem's records as a tree of blocks, leaves first:
//
//	record   all of a Record but its extent
//	package  for each of its records, the extent and the record block
//	bucket   for each name with this hash, the name and the package block
//	root     the header, then the bucket blocks
//
// The file ends with the root's address. Every address carries its block's checksum, so a lookup
// verifies exactly what it reads.

// indexFormat is part of each index's stamp. Raise it with any change to the layout, to how
// records are digested or to the order of versions.
const indexFormat = 3

var errDamaged = errors.New("the index is damaged")

// block is the address of a run of bytes in an index.
type block struct {
	offset   uint64
	length   uint32
	checksum uint32
}

const blockSize = 16

func (b block) append(to []byte) []byte {
	to = binary.LittleEndian.AppendUint64(to, b.offset)
	to = binary.LittleEndian.AppendUint32(to, b.length)
	return binary.LittleEndian.AppendUint32(to, b.checksum)
}

func blockOf(raw [blockSize]byte) block {
	return block{binary.LittleEndian.Uint64(raw[:]), binary.LittleEndian.Uint32(raw[8:]), binary.LittleEndian.Uint32(raw[12:])}
}

// header is what an index knows about the files that it was built from.
type header struct {
	stamp string
	// covered says that some record, if only a withdrawn one, names the ecosystem.
	covered bool
	newest  time.Time
	// unreadable holds a message for each file that should have been a record.
	unreadable []string
}

// index reads an index. It is not safe for concurrent use.
type index struct {
	header
	ecosystem model.Ecosystem
	data      *io.SectionReader
	buckets   string
	buffer    []byte
}

// openIndex fails unless data is a sound index of the files that stamp stands for.
func openIndex(data *io.SectionReader, ecosystem model.Ecosystem, stamp string) (*index, error) {
	var address [blockSize]byte
	if _, err := data.ReadAt(address[:], data.Size()-blockSize); err != nil {
		return nil, errDamaged
	}
	x := &index{ecosystem: ecosystem, data: data}
	root, err := x.read(blockOf(address))
	if err != nil || root.text() != stamp {
		return nil, errDamaged
	}
	x.header = header{stamp, root.number() == 1, root.time(), root.texts()}
	if x.buckets = string(root); len(x.buckets) < blockSize {
		return nil, errDamaged
	}
	return x, nil
}

func (x *index) read(b block) (decoder, error) {
	if int64(b.length) > x.data.Size() {
		return "", errDamaged
	}
	if len(x.buffer) < int(b.length) {
		x.buffer = make([]byte, max(int(b.length), 2*len(x.buffer)))
	}
	content := x.buffer[:b.length]
	if _, err := x.data.ReadAt(content, int64(b.offset)); err != nil || crc32.ChecksumIEEE(content) != b.checksum {
		return "", errDamaged
	}
	return decoder(content), nil
}

func hashOf(name string) uint32 {
	return crc32.ChecksumIEEE([]byte(name))
}

func bucketOf(name string, buckets int) int {
	return int(hashOf(name) % uint32(buckets))
}

// find gives a package's block, which is empty when it has no records.
func (x *index) find(name string) (decoder, error) {
	address := decoder(x.buckets[bucketOf(name, len(x.buckets)/blockSize)*blockSize:])
	bucket, err := x.read(address.block())
	for bucket != "" {
		if candidate, address := bucket.text(), bucket.block(); candidate == name {
			return x.read(address)
		}
	}
	return "", err
}

// releasesPerPart is about as many releases as it pays to give a processor at a time.
const releasesPerPart = 256

// lookup reads each package once, and a record's text only if it affects one of the releases.
func (x *index) lookup(releases []model.Release) (map[model.Release][]*Record, error) {
	parts := make([][]model.Release, 1+len(releases)/releasesPerPart)
	for _, release := range releases {
		part := &parts[bucketOf(release.Name, len(parts))]
		*part = append(*part, release)
	}
	found, errs := make([]map[model.Release][]*Record, len(parts)), make([]error, len(parts))
	parallel.Each(len(parts), func(i int) {
		reader := *x
		reader.buffer = nil
		found[i], errs[i] = reader.lookupPart(parts[i])
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	for _, part := range found[1:] {
		maps.Copy(found[0], part)
	}
	return found[0], nil
}

func (x *index) lookupPart(releases []model.Release) (map[model.Release][]*Record, error) {
	byName := make(map[string][]model.Release, len(releases))
	for _, release := range releases {
		name := packageKey(x.ecosystem, release.Name)
		byName[name] = append(byName[name], release)
	}
	found := map[model.Release][]*Record{}
	for name, releases := range byName {
		entries, err := x.find(name)
		for err == nil && entries != "" {
			err = x.match(entries.extent(x.ecosystem), entries.block(), releases, found)
		}
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

func (x *index) match(affected extent, address block, releases []model.Release, found map[model.Release][]*Record) error {
	var record *Record
	for _, release := range releases {
		if !affected.contains(release.Version) {
			continue
		}
		if record == nil {
			text, err := x.read(address)
			if err != nil {
				return err
			}
			record = text.record()
			record.extent = affected
		}
		// A release may be asked about twice.
		if list := found[release]; len(list) == 0 || list[len(list)-1] != record {
			found[release] = append(list, record)
		}
	}
	return nil
}
