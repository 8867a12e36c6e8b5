package report

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/org/agent-audit/internal/testkit"
)

// spreadOut gives every member of a document a line of its own.
func spreadOut(t *testing.T, document string) string {
	value := jsontext.Value(document)
	testkit.Must(t, value.Indent(jsontext.WithIndent(jsonIndent)))
	return string(value) + "\n"
}

type listsDocument struct {
	Note  string `json:"note"`
	Inner struct {
		Items [][]string `json:"items"`
	} `json:"inner"`
	Items []string `json:"items"`
}

func TestDetachedListsHoldWhatTheyDidInPlace(t *testing.T) {
	for _, count := range []int{0, 1, itemsPerPiece, itemsPerPiece + 1, 3 * itemsPerPiece} {
		doc := listsDocument{Note: "\n  \"items\": []"}
		for i := range count {
			item := fmt.Sprintf("%s##[\u202e\x7f é %d \n ", strings.Repeat("x", i%9), i)
			doc.Items, doc.Inner.Items = append(doc.Items, item), append(doc.Inner.Items, []string{item})
		}
		var whole, pieced bytes.Buffer
		err := encode(&whole, &doc)
		err = errors.Join(err, encode(&pieced, &doc, detach(&doc.Inner.Items, "items", 2), detach(&doc.Items, "items", 1)))
		testkit.Equal(t, err, nil)
		testkit.Equal(t, spreadOut(t, pieced.String()), whole.String())
		testkit.Equal(t, strings.Count(pieced.String(), `\u0023#[\u202e\u007f é`), 2*count)
	}
}

// flakyDisk refuses its second write, and would take later ones.
type flakyDisk struct{ writes int }

func (d *flakyDisk) Write(data []byte) (int, error) {
	if d.writes++; d.writes == 2 {
		return 0, errors.New("disk full")
	}
	return len(data), nil
}

func TestNoPieceIsWrittenAfterAFailure(t *testing.T) {
	doc, disk := listsDocument{Items: make([]string, 20*itemsPerPiece)}, &flakyDisk{}
	err := encode(disk, &doc, detach(&doc.Items, "items", 1))
	testkit.Equal(t, fmt.Sprint(err), "disk full")
	testkit.Equal(t, disk.writes, 2)
}
