package testkit

import (
	"bytes"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// ValidJSON fails the test unless document meets the JSON schema in schemaFile, formats included.
func ValidJSON(t testing.TB, schemaFile string, document []byte) {
	t.Helper()
	validate(t, jsonschema.NewCompiler(), schemaFile, document)
}

// ValidCycloneDX fails the test unless each document meets the CycloneDX 1.6 schema in the outside data.
func ValidCycloneDX(t testing.TB, documents ...[]byte) {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	for _, name := range []string{"spdx.schema.json", "jsf-0.82.schema.json"} {
		referred, err := jsonschema.UnmarshalJSON(strings.NewReader(Read(t, Shared(t, "schemas", name))))
		Must(t, err)
		Must(t, compiler.AddResource("http://cyclonedx.org/schema/"+name, referred))
	}
	validate(t, compiler, Shared(t, "schemas", "bom-1.6.schema.json"), documents...)
}

func validate(t testing.TB, compiler *jsonschema.Compiler, schemaFile string, documents ...[]byte) {
	t.Helper()
	compiler.AssertFormat()
	schema, err := compiler.Compile(schemaFile)
	Must(t, err)
	for _, document := range documents {
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(document))
		Must(t, err)
		if err := schema.Validate(value); err != nil {
			t.Error(err)
		}
	}
}

// ValidSARIF fails the test unless document meets the SARIF 2.1.0 schema in the outside data.
func ValidSARIF(t testing.TB, document []byte) {
	t.Helper()
	ValidJSON(t, Shared(t, "schemas", "sarif-schema-2.1.0.json"), document)
}
