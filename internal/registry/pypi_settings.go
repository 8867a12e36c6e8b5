package registry

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/org/agent-audit/internal/model"
)

type pythonSettings struct {
	// indexes are in uv's order: the extra ones, then the main one.
	indexes []endpoint
	caFile  string
	err     error
}

// pythonIndexes is what one source of settings says. An address may have a "name=" before it.
type pythonIndexes struct {
	main  string
	extra []string
}

func (s *Settings) readPython() *pythonSettings {
	pip := s.pipValues()
	uv, err := s.uvIndexes()
	p := &pythonSettings{caFile: cmp.Or(s.getenv("PIP_CERT"), pip["cert"], s.getenv("REQUESTS_CA_BUNDLE")), err: err}

	var addresses []string
	var main string
	for _, source := range []pythonIndexes{
		{cmp.Or(s.getenv("UV_DEFAULT_INDEX"), s.getenv("UV_INDEX_URL")), strings.Fields(s.getenv("UV_INDEX") + " " + s.getenv("UV_EXTRA_INDEX_URL"))},
		{s.getenv("PIP_INDEX_URL"), strings.Fields(s.getenv("PIP_EXTRA_INDEX_URL"))},
		uv,
		{pip["index-url"], strings.Fields(pip["extra-index-url"])},
	} {
		main, addresses = cmp.Or(main, source.main), append(addresses, source.extra...)
	}
	addresses = append(addresses, cmp.Or(main, s.publicURL(model.PyPI)))
	if len(s.options.PyPIIndexes) > 0 {
		addresses, p.err = s.options.PyPIIndexes, nil
	}
	for _, address := range addresses {
		e, err := s.pythonIndex(address)
		p.err = cmp.Or(p.err, err)
		if !slices.ContainsFunc(p.indexes, func(other endpoint) bool { return other.url == e.url }) {
			p.indexes = append(p.indexes, e)
		}
	}
	// A namesake on the public index must not win over the user's own package.
	p.indexes = append(slices.DeleteFunc(slices.Clone(p.indexes), isPublic), slices.DeleteFunc(p.indexes, func(e endpoint) bool { return !e.public })...)
	return p
}

func (s *Settings) pythonIndex(address string) (endpoint, error) {
	name, rest, named := strings.Cut(address, "=")
	if named = named && !strings.Contains(name, "/"); named {
		address = rest
	}
	e, err := newEndpoint(address, "a Python index", s.publicURL(model.PyPI))
	variable := "UV_INDEX_" + variableName(name)
	if user, password := s.getenv(variable+"_USERNAME"), s.getenv(variable+"_PASSWORD"); named && user+password != "" {
		e.authorization = basicAuth(user, password)
	}
	return s.withNetrc(e), err
}

// variableName spells a registry's name as uv's and Cargo's environment variables do.
func variableName(name string) string {
	return strings.ToUpper(strings.NewReplacer("-", "_", ".", "_").Replace(name))
}

// pipValues gives the options of `pip install` from pip's files.
func (s *Settings) pipValues() map[string]string {
	paths := []string{
		"/etc/xdg/pip/pip.conf", "/etc/pip.conf", s.inHome(".pip", "pip.conf"),
		s.inMacConfigHome("pip", "pip.conf"), s.inConfigHome("pip", "pip.conf"), s.getenv("PIP_CONFIG_FILE"),
	}
	if s.getenv("PIP_CONFIG_FILE") == os.DevNull {
		paths = nil
	}
	all := map[string]string{}
	for _, path := range paths {
		var section, key string
		for line := range strings.Lines(s.read(path)) {
			text := strings.TrimSpace(line)
			switch cut := strings.IndexAny(text, "=:"); {
			case text == "" || text[0] == '#' || text[0] == ';':
			case text[0] == '[':
				section, key = strings.Trim(text, "[]"), ""
			case key != "" && line[0] != text[0] && (cut < 0 || strings.HasPrefix(text[cut:], "://")):
				all[key] = strings.TrimSpace(all[key] + " " + text)
			case cut > 0:
				key = section + "." + strings.ReplaceAll(strings.ToLower(strings.TrimSpace(text[:cut])), "_", "-")
				all[key] = strings.TrimSpace(text[cut+1:])
			}
		}
	}
	values := map[string]string{}
	for _, key := range []string{"index-url", "extra-index-url", "cert"} {
		values[key] = cmp.Or(all["install."+key], all["global."+key])
	}
	return values
}

func (s *Settings) uvIndexes() (pythonIndexes, error) {
	type urls struct {
		Main  string   `toml:"index-url"`
		Extra []string `toml:"extra-index-url"`
	}
	var file struct {
		urls
		Pip   urls
		Index []struct {
			Name, URL         string
			Default, Explicit bool
		}
	}
	text := cmp.Or(s.read(s.getenv("UV_CONFIG_FILE")), s.read(s.inConfigHome("uv", "uv.toml")), s.read("/etc/uv/uv.toml"))
	if err := readTOML("uv.toml", text, &file); err != nil {
		return pythonIndexes{}, err
	}
	found := pythonIndexes{main: cmp.Or(file.Pip.Main, file.Main)}
	for _, index := range file.Index {
		if address := index.Name + "=" + index.URL; index.Default {
			found.main = address
		} else if !index.Explicit {
			found.extra = append(found.extra, address)
		}
	}
	found.extra = slices.Concat(found.extra, file.Pip.Extra, file.Extra)
	return found, nil
}

// readTOML keeps the parser's words out of its error: they may quote a token.
func readTOML(name, text string, into any) error {
	err := toml.Unmarshal([]byte(text), into)
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := fault.Position()
		return fmt.Errorf("cannot read the user's %s: line %d is not valid", name, line)
	} else if err != nil {
		return fmt.Errorf("cannot read the user's %s: it is not valid TOML", name)
	}
	return nil
}

func (p *pythonSettings) child() child {
	var addresses []string
	for _, e := range p.indexes {
		addresses = append(addresses, e.withLogin())
	}
	main, extra := addresses[len(addresses)-1], strings.Join(addresses[:len(addresses)-1], " ")
	env := []string{"UV_DEFAULT_INDEX=" + main, "PIP_INDEX_URL=" + main, "PIP_CONFIG_FILE=" + os.DevNull}
	if extra != "" {
		env = append(env, "UV_INDEX="+extra, "PIP_EXTRA_INDEX_URL="+extra)
	}
	return child{env: env, caVariables: []string{"SSL_CERT_FILE", "PIP_CERT", "REQUESTS_CA_BUNDLE"}, err: p.err}
}
