package advisory

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"testing"
)

func TestPagedFileReadsAsTheFileDoes(t *testing.T) {
	content := make([]byte, 40*pageSize+100)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	plain, random := bytes.NewReader(content), rand.New(rand.NewPCG(1, 2))
	paged := &pagedFile{file: plain}
	for range 3000 {
		// Most reads lie near the edge of a page, and some near the end of the file.
		offset, size := int64(max(0, random.IntN(42)*pageSize+random.IntN(400)-200)), 1+random.IntN(300)
		got, want := make([]byte, size), make([]byte, size)
		n, err := paged.ReadAt(got, offset)
		wantN, wantErr := plain.ReadAt(want, offset)
		if n != wantN || !errors.Is(err, wantErr) || !bytes.Equal(got, want) {
			t.Fatalf("%d bytes at %d: got %d, %v; want %d, %v", size, offset, n, err, wantN, wantErr)
		}
	}
}
