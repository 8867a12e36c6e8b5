package document

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
)

// Decode reads JSON into a struct. Like the package managers, it lets repeated names and invalid UTF-8 pass.
func Decode(data []byte, into any) error {
	return json.Unmarshal(data, into, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// DecodeLoosely gives as much of a T as data holds.
func DecodeLoosely[T any](data []byte) (value T) {
	_ = Decode(data, &value)
	return value
}

// Loose is a field that publishers fill with anything, so that a misfit is no error.
type Loose[T any] struct{ Value T }

// UnmarshalJSON never fails.
func (l *Loose[T]) UnmarshalJSON(data []byte) error {
	_ = Decode(data, &l.Value)
	return nil
}
