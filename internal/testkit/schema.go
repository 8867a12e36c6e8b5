package testkit

import (
	"bytes"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// ValidJSON fails the test unless document meets the JSON schema in schemaFile, formats included.
func ValidJSON(t testing.TB, schemaFile string, document []byte) {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(schemaFile)
	Must(t, err)
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(document))
	Must(t, err)
	if err := schema.Validate(value); err != nil {
		t.Error(err)
	}
}

// ValidSARIF fails the test unless document meets the SARIF 2.1.0 schema in the outside data.
func ValidSARIF(t testing.TB, document []byte) {
	t.Helper()
	ValidJSON(t, Shared(t, "schemas", "sarif-schema-2.1.0.json"), document)
}
