package registry

import (
	"errors"
	"path/filepath"

	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
)

// childFolder holds the settings that are written for a child process.
const childFolder = ".registry"

// child is what a package manager needs in order to use the user's registry.
type child struct {
	env []string
	// files lie below the working folder.
	files map[string]string
	// caVariables are the variables through which the package manager takes a CA bundle.
	caVariables []string
	err         error
}

// Prepare sets a scratch folder up for one ecosystem's tools (npm; uv and pip; go; cargo) and gives
// the NAME=VALUE pairs for their Command.Env. They get that ecosystem's registries and credentials
// and no other setting. Cargo must run in scratch.Dir or below it. The caller leaves the names that
// are Withheld out of the tool's input.
func (s *Settings) Prepare(scratch *sandbox.Scratch, ecosystem model.Ecosystem) (env []string, err error) {
	var setup child
	switch ecosystem {
	case model.NPM:
		setup = s.npm().child(scratch.Dir)
	case model.PyPI:
		setup = s.python().child()
	case model.Go:
		setup = s.golang().child(s.patterns)
	case model.Cargo:
		setup = s.cargo().child()
	}
	if setup.err != nil {
		return nil, setup.err
	}
	err = scratch.WriteAll(setup.files)
	// The bundle is copied because it may lie where children cannot read.
	if bundle := s.certificates(ecosystem); bundle != "" {
		name := filepath.Join(childFolder, string(ecosystem)+".pem")
		err = errors.Join(err, scratch.Write(name, []byte(bundle)))
		for _, variable := range setup.caVariables {
			setup.env = append(setup.env, variable+"="+filepath.Join(scratch.Dir, name))
		}
	}
	return setup.env, err
}
