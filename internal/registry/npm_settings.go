package registry

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

type npmSettings struct {
	values   map[string]string
	registry endpoint
	scopes   map[string]endpoint
	err      error
}

func (s *Settings) readNPM() *npmSettings {
	n := &npmSettings{values: s.npmValues(), scopes: map[string]endpoint{}}
	open := func(address, setting string) endpoint {
		e, err := newEndpoint(address, setting, s.publicURL(model.NPM))
		n.err = cmp.Or(n.err, err)
		// Yarn's registry is another name of the public one.
		e.public = e.public || strings.HasSuffix(e.host, ".yarnpkg.com")
		if user, token, ok := e.login(); ok && user == "" {
			e.authorization = "Bearer " + token
		}
		return e
	}
	n.registry = open(cmp.Or(s.options.NPMRegistry, n.values["registry"], s.publicURL(model.NPM)), "the npm registry")
	for _, key := range slices.Sorted(maps.Keys(n.values)) {
		if scope, ok := strings.CutSuffix(key, ":registry"); ok && strings.HasPrefix(scope, "@") {
			n.scopes[npmScope(scope)] = open(n.values[key], "the npm registry of "+scope)
		}
	}
	var given []endpoint
	if s.options.NPMRegistry != "" {
		given = append(given, n.registry)
	}
	for _, pair := range s.options.NPMScopes {
		scope, address, _ := strings.Cut(pair, "=")
		scope = npmScope("@" + strings.TrimPrefix(strings.TrimSpace(scope), "@"))
		n.scopes[scope] = open(address, "the npm registry of "+scope)
		given = append(given, n.scopes[scope])
	}
	if given == nil {
		given = []endpoint{n.registry}
	}
	n.err = cmp.Or(n.err, n.addToken(s.options.NPMToken, given))
	n.registry.authorization = cmp.Or(n.registry.authorization, n.credential(n.registry.url))
	for scope, e := range n.scopes {
		e.authorization = cmp.Or(e.authorization, n.credential(e.url))
		n.scopes[scope] = e
	}
	return n
}

// addToken gives the token to the registries without a credential, which must be on one host.
func (n *npmSettings) addToken(token string, registries []endpoint) error {
	registries = slices.DeleteFunc(registries, func(e endpoint) bool { return token == "" || e.authorization != "" })
	if slices.ContainsFunc(registries, func(e endpoint) bool { return e.host != registries[0].host }) {
		return errors.New("npm-token could be meant for several hosts: put it in its registry's address, as https://:TOKEN@HOST")
	}
	for _, e := range registries {
		n.values[npmAuthKey(e.url)+":_authToken"] = token
	}
	return nil
}

// npmValues merges the global file, the user's file and the environment; the later wins.
func (s *Settings) npmValues() map[string]string {
	env := map[string]string{}
	for _, pair := range s.options.Environ {
		const prefix = "npm_config_"
		if key, value, _ := strings.Cut(pair, "="); value != "" && strings.HasPrefix(strings.ToLower(key), prefix) {
			if key = key[len(prefix):]; !strings.HasPrefix(key, "//") {
				key = strings.ToLower(key)
			}
			env[key] = value
		}
	}
	user := s.npmrc(cmp.Or(env["userconfig"], s.inHome(".npmrc")))
	maps.Copy(user, env)
	values := s.npmrc(cmp.Or(user["globalconfig"], filepath.Join(cmp.Or(user["prefix"], s.nodePrefix()), "etc", "npmrc")))
	maps.Copy(values, user)
	return values
}

// nodePrefix is the folder that holds bin/node.
func (s *Settings) nodePrefix() string {
	for _, dir := range filepath.SplitList(s.getenv("PATH")) {
		if node, err := filepath.EvalSymlinks(filepath.Join(dir, "node")); err == nil && filepath.IsAbs(dir) && !s.inCheckout(dir) {
			return filepath.Dir(filepath.Dir(node))
		}
	}
	return ""
}

func (s *Settings) npmrc(path string) map[string]string {
	expand := func(text string) string {
		parts := strings.Split(strings.TrimSpace(text), "${")
		for i, part := range parts[1:] {
			name, rest, _ := strings.Cut(part, "}")
			parts[i+1] = s.getenv(strings.TrimSuffix(name, "?")) + rest
		}
		return strings.Join(parts, "")
	}
	values := map[string]string{}
	for line := range strings.Lines(s.read(path)) {
		key, value, ok := strings.Cut(strings.TrimSpace(line), "=")
		if value = strings.TrimSpace(value); len(value) > 1 && strings.ContainsAny(value[:1], `"'`) {
			value, _, _ = strings.Cut(value[1:], value[:1])
		} else if comment := strings.IndexAny(value, ";#"); comment >= 0 {
			value = value[:comment]
		}
		if ok && strings.IndexAny(key, ";#") != 0 {
			values[expand(key)] = expand(value)
		}
	}
	return values
}

// npmAuthKey is an address as the keys of credentials spell it.
func npmAuthKey(address string) string {
	_, rest, _ := strings.Cut(address, "://")
	return "//" + rest + "/"
}

// credential finds the credential of an address or of the nearest folder above it.
func (n *npmSettings) credential(address string) string {
	for key := strings.TrimSuffix(npmAuthKey(address), "/"); len(key) > len("//"); key = key[:strings.LastIndexByte(key, '/')] {
		get := func(name string) string { return cmp.Or(n.values[key+"/:"+name], n.values[key+":"+name]) }
		switch password, _ := base64.StdEncoding.DecodeString(get("_password")); {
		case get("_authToken") != "":
			return "Bearer " + get("_authToken")
		case get("_auth") != "":
			return "Basic " + get("_auth")
		case get("username") != "":
			return basicAuth(get("username"), string(password))
		}
	}
	return ""
}

func npmScope(name string) string {
	scope, _, _ := strings.Cut(name, "/")
	return strings.ToLower(scope)
}

func (n *npmSettings) registryOf(name string) endpoint {
	if own, ok := n.scopes[npmScope(name)]; ok {
		return own
	}
	return n.registry
}

// child gives an .npmrc that holds the registries, their credentials and nothing else.
func (n *npmSettings) child(dir string) child {
	var text strings.Builder
	add := func(key string, e endpoint) {
		fmt.Fprintf(&text, "%s=%q\n", key, e.url+"/")
		if token, ok := strings.CutPrefix(e.authorization, "Bearer "); ok {
			fmt.Fprintf(&text, "%s:_authToken=%q\n", npmAuthKey(e.url), token)
		} else if pair, ok := strings.CutPrefix(e.authorization, "Basic "); ok {
			fmt.Fprintf(&text, "%s:_auth=%q\n", npmAuthKey(e.url), pair)
		}
	}
	add("registry", n.registry)
	for _, scope := range slices.Sorted(maps.Keys(n.scopes)) {
		add(scope+":registry", n.scopes[scope])
	}
	for _, key := range []string{"proxy", "https-proxy", "noproxy"} {
		if value := n.values[key]; value != "" {
			fmt.Fprintf(&text, "%s=%q\n", key, value)
		}
	}
	const file = childFolder + "/npmrc"
	return child{
		env:         []string{"NPM_CONFIG_USERCONFIG=" + filepath.Join(dir, file), "NPM_CONFIG_GLOBALCONFIG=" + os.DevNull},
		files:       map[string]string{file: text.String()},
		caVariables: []string{"NODE_EXTRA_CA_CERTS"},
		err:         n.err,
	}
}
