package cli

import (
	"net/url"
	"os"
	"reflect"
	"slices"
	"strings"
)

// Hiding a shorter word would garble ordinary text.
const shortestSecret = 8

// secrets lists the credentials that the step was given, longest first since one may hold another.
func (c *config) secrets() []string {
	r := &c.registries
	secrets := []string{c.github.token, c.agent.endpoint.APIKey, r.NPMToken, r.CargoToken}
	for _, name := range []string{
		"GITHUB_TOKEN", "ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN",
		"ANTHROPIC_FOUNDRY_API_KEY", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_BEARER_TOKEN_BEDROCK",
	} {
		secrets = append(secrets, strings.TrimSpace(os.Getenv(name)))
	}
	addresses := slices.Concat(r.NPMScopes, r.PyPIIndexes, r.MavenRepositories, []string{r.NPMRegistry, r.CargoIndex, r.MavenURL},
		strings.FieldsFunc(r.GoProxy, func(r rune) bool { return r == ',' || r == '|' }))
	for _, address := range addresses {
		_, rest, _ := strings.Cut(address, "://")
		if parsed, err := url.Parse("//" + rest); err == nil {
			password, _ := parsed.User.Password()
			secrets = append(secrets, password)
		}
	}
	secrets = slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < shortestSecret })
	slices.SortStableFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	return secrets
}

// redact hides the secrets in every text below a pointer. The runner masks its log and the summary,
// but no file and nothing that is sent to the API; and once a text is escaped a secret may not match.
func redact(pointer any, secrets []string) {
	var walk func(reflect.Value)
	walk = func(value reflect.Value) {
		switch value.Kind() {
		case reflect.Pointer:
			walk(value.Elem())
		case reflect.Slice:
			for i := range value.Len() {
				walk(value.Index(i))
			}
		case reflect.Struct:
			for _, field := range value.Fields() {
				if field.CanSet() {
					walk(field)
				}
			}
		case reflect.String:
			for _, secret := range secrets {
				if text := value.String(); strings.Contains(text, secret) {
					value.SetString(strings.ReplaceAll(text, secret, "***"))
				}
			}
		}
	}
	walk(reflect.ValueOf(pointer))
}
