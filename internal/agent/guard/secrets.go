package guard

import (
	"bytes"
	"path"
	"regexp"
	"strings"
	"sync"

	"github.com/org/agent-audit/internal/lazy"
)

// isCredential judges a path in lower case.
func isCredential(name string, isDir bool) bool {
	base := path.Base(name)
	switch base {
	case ".ssh", ".aws", ".azure", ".gnupg", ".kube", ".gcloud", ".oci", ".m2", ".secrets", ".terraform", ".hg", ".svn":
		return true
	}
	if strings.HasPrefix(base, ".env") || strings.HasSuffix("/"+name, "/.config/gcloud") || strings.HasSuffix("/"+name, "/.config/gh") {
		return true
	}
	if isDir {
		return false
	}
	for _, copied := range []string{"~", ".bak", ".backup", ".old", ".orig", ".save"} {
		base = strings.TrimSuffix(base, copied)
	}
	switch base {
	case ".npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml", ".pypirc", "pip.conf", "pip.ini", "auth.toml", "auth.json",
		".netrc", "_netrc", "settings.xml", "settings-security.xml", "gradle.properties", "local.properties", "nuget.config",
		".git-credentials", ".gitconfig", ".gitcookies", ".dockercfg", ".htpasswd", ".pgpass", ".my.cnf", ".s3cfg", ".boto",
		".vault-token", ".terraformrc", ".dev.vars", ".flaskenv", "kubeconfig":
		return true
	}
	extension := path.Ext(base)
	stem := strings.TrimSuffix(base, extension)
	switch extension {
	case ".env", ".pem", ".key", ".p8", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".kdbx", ".keytab", ".ovpn",
		".tfstate", ".tfvars", ".kubeconfig":
		return true
	case "", ".json", ".yml", ".yaml", ".toml", ".ini", ".xml", ".txt", ".csv", ".properties", ".cfg", ".conf":
		// The same stems name ordinary source, such as credentials.py.
		return stem == "secret" || stem == "secrets" || stem == "kubeconfig" || strings.HasSuffix(stem, "credentials") ||
			strings.HasSuffix("/"+name, "/.docker/config.json") ||
			hasPrefix(stem, "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "gha-creds-", "gha-kubeconfig-", "client_secret")
	}
	return false
}

func hasPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

// A header alone, as in code that parses keys, is no key: a line break or a body must follow.
var keyPattern = lazy.Regexp(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(?:[ \t]*\n|(?:[\s"'+,]|\\+[rn])*[A-Za-z0-9+/]{20}|(?:\\+[rn])+\w)`)

// HoldsKey reports whether a text has a private key in it.
func HoldsKey(text []byte) bool {
	return keyPattern().Match(text) || bytes.HasPrefix(text, []byte("PuTTY-User-Key-File-"))
}

// Each pattern begins with a literal, which keeps the search fast. Its group is what stays.
var tokenPatterns = sync.OnceValue(func() (patterns []*regexp.Regexp) {
	for _, pattern := range []string{
		`(://[^\s/:@"']*:)[^\s/@"']+(@)`,
		`(gh[pousr]_)[A-Za-z0-9]{30,}`, `(github_pat_)\w{30,}`, `(glpat-)[\w-]{20,}`,
		`(sk-(?:ant|proj)-)[\w-]{20,}`, `(k_live_)\w{20,}`, `(xox[abprs]-)[\w-]{20,}`,
		`(npm_)[A-Za-z0-9]{36}`, `(pypi-)Ag[\w-]{50,}`, `(AKIA)[A-Z0-9]{16}`, `(AIza)[\w-]{35}`,
	} {
		patterns = append(patterns, regexp.MustCompile(pattern))
	}
	return patterns
})

// placeholder matches an address whose password is a variable of a template, which is code and no secret.
var placeholder = lazy.Regexp(`^://[^:]*:(?:[$#]?\{[\w.]*\}|\$[A-Z_]+|%[sv])@$`)

// Masked stands for a secret.
const Masked = "[masked]"

// Mask hides passwords in addresses and tokens of well-known form. Lines keep their numbers.
func Mask(text []byte) []byte {
	for _, pattern := range tokenPatterns() {
		if pattern.Match(text) {
			text = pattern.ReplaceAllFunc(text, func(match []byte) []byte {
				if placeholder().Match(match) {
					return match
				}
				return pattern.ReplaceAll(match, []byte("${1}"+Masked+"${2}"))
			})
		}
	}
	return text
}
