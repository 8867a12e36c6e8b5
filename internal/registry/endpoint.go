package registry

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"
)

// endpoint is a registry's address with the credential that is its own.
type endpoint struct {
	// url holds no credential and does not end in a slash.
	url, host string
	// authorization is the value of the Authorization header, if there is one.
	authorization string
	// public marks the ecosystem's default registry, which hears no private name.
	public bool
}

// newEndpoint reads an address that may hold user:password@. Its error says which setting is at
// fault and leaves the address out.
func newEndpoint(address, setting, publicURL string) (endpoint, error) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return endpoint{}, fmt.Errorf("the address of %s is not an http or https URL", setting)
	}
	e := endpoint{host: parsed.Host, url: parsed.Scheme + "://" + parsed.Host + strings.TrimRight(parsed.EscapedPath(), "/")}
	e.public = sameHost(e.url, publicURL)
	if parsed.User != nil {
		password, _ := parsed.User.Password()
		e.authorization = basicAuth(parsed.User.Username(), password)
	}
	return e, nil
}

func basicAuth(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

// login gives the user and password of a basic credential.
func (e endpoint) login() (user, password string, ok bool) {
	encoded, basic := strings.CutPrefix(e.authorization, "Basic ")
	pair, err := base64.StdEncoding.DecodeString(encoded)
	user, password, _ = strings.Cut(string(pair), ":")
	return user, password, basic && err == nil
}

// withLogin gives the address with its credential inside, as pip, uv and go take it.
func (e endpoint) withLogin() string {
	if user, password, ok := e.login(); ok {
		return strings.Replace(e.url, "://", "://"+url.UserPassword(user, password).String()+"@", 1)
	}
	return e.url
}

func sameHost(a, b string) bool {
	host := func(address string) string {
		_, rest, _ := strings.Cut(strings.ToLower(address), "://")
		host, _, _ := strings.Cut(rest, "/")
		return strings.TrimSuffix(host, ":443")
	}
	return host(a) == host(b)
}
