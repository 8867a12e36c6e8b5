package registry

import (
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
	"github.com/org/agent-audit/internal/version"
)

const mavenMetadataFile = "maven-metadata.xml"

// Versions lists the versions of group:artifact in all repositories, oldest first.
func (m *Maven) Versions(ctx context.Context, name string) ([]string, error) {
	repositories, err := m.repositoriesFor(name)
	if err != nil {
		return nil, err
	}
	var versions []string
	for _, r := range repositories {
		metadata, err := m.metadata(ctx, r, name, mavenMetadataFile)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return nil, err
		}
		for _, v := range metadata.Versions {
			versions = append(versions, strings.TrimSpace(v))
		}
	}
	if versions == nil {
		return nil, m.notFound(name, repositories)
	}
	slices.SortFunc(versions, func(a, b string) int { return cmp.Or(version.Compare(model.Maven, a, b), cmp.Compare(a, b)) })
	return slices.Compact(versions), nil
}

type mavenMetadata struct {
	XMLName   xml.Name `xml:"metadata"`
	Versions  []string `xml:"versioning>versions>version"`
	Timestamp string   `xml:"versioning>snapshot>timestamp"`
	Build     string   `xml:"versioning>snapshot>buildNumber"`
}

func (m *Maven) metadata(ctx context.Context, r *mavenRepository, name string, below ...string) (metadata mavenMetadata, err error) {
	path, err := mavenPath(name, below...)
	if err != nil {
		return metadata, err
	}
	read := func(body []byte) error {
		if unmarshalXML(body, &metadata) != nil {
			return errors.New("the answer is not Maven metadata")
		}
		return nil
	}
	if body, ok := m.cache.Get(r.url+path, listMaxAge); ok {
		err = read(body)
		return metadata, err
	}
	body, err := m.download(ctx, r, path, read)
	if err == nil {
		m.cache.Put(r.url+path, body)
	}
	return metadata, err
}

// unmarshalXML reads a document in any encoding whose parts that matter are ASCII.
func unmarshalXML(data []byte, into any) error {
	text, err := sandbox.Text(data)
	if err != nil {
		return err
	}
	decoder := xml.NewDecoder(bytes.NewReader(bytes.ToValidUTF8(text, []byte("?"))))
	decoder.Entity = xml.HTMLEntity
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	return decoder.Decode(into)
}
