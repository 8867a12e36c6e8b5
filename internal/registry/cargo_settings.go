package registry

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

type cargoSettings struct {
	// index stands in for the default registry. Alternative registries are not read.
	index  endpoint
	caFile string
	err    error
}

// cargoConfig is the part of config.toml and credentials.toml that says where crates come from.
type cargoConfig struct {
	Source map[string]struct {
		ReplaceWith string `toml:"replace-with"`
		Registry    string
	}
	Registries map[string]struct{ Index, Token string }
	HTTP       struct{ CAInfo string }
}

func (s *Settings) readCargo() *cargoSettings {
	var config, credentials cargoConfig
	read := func(name string, into *cargoConfig) error {
		path := filepath.Join(cmp.Or(s.getenv("CARGO_HOME"), s.inHome(".cargo")), name)
		return readTOML("Cargo "+name, cmp.Or(s.read(path), s.read(path+".toml")), into)
	}
	err := cmp.Or(read("config", &config), read("credentials", &credentials))

	const defaultSource = "crates-io"
	name := defaultSource
	for range config.Source {
		name = cmp.Or(config.Source[name].ReplaceWith, name)
	}
	address, token := s.publicURL(model.Cargo), ""
	switch variable := "CARGO_REGISTRIES_" + variableName(name); {
	case s.options.CargoIndex != "":
		address, err = s.options.CargoIndex, nil
	case name != defaultSource:
		address = cmp.Or(config.Source[name].Registry, s.getenv(variable+"_INDEX"), config.Registries[name].Index)
		token = cmp.Or(s.getenv(variable+"_TOKEN"), credentials.Registries[name].Token, config.Registries[name].Token)
		if !strings.HasPrefix(address, "sparse+") {
			err = errors.New("the user's Cargo config replaces the default registry with a source that is not a sparse index: set cargo-index")
		}
	}
	index, addressErr := newEndpoint(strings.TrimPrefix(address, "sparse+"), "the Cargo index", s.publicURL(model.Cargo))
	if !index.public {
		index.authorization = cmp.Or(s.options.CargoToken, token, index.authorization)
	}
	return &cargoSettings{index, cmp.Or(s.getenv("CARGO_HTTP_CAINFO"), config.HTTP.CAInfo), cmp.Or(err, addressErr)}
}

// child replaces the default source, so that a lockfile names it as it does for everyone else.
func (c *cargoSettings) child() child {
	setup := child{caVariables: []string{"CARGO_HTTP_CAINFO"}, err: c.err}
	if c.index.public {
		return setup
	}
	setup.files = map[string]string{".cargo/config.toml": fmt.Sprintf(`source.crates-io.replace-with = "mirror"
registries.mirror = { index = %q, credential-provider = "cargo:token" }
`, "sparse+"+c.index.url+"/")}
	if c.index.authorization != "" {
		setup.env = []string{"CARGO_REGISTRIES_MIRROR_TOKEN=" + c.index.authorization}
	}
	return setup
}
