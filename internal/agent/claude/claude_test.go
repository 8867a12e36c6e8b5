package claude_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/org/agent-audit/internal/agent"
	"github.com/org/agent-audit/internal/agent/agenttest"
	"github.com/org/agent-audit/internal/agent/claude"
	"github.com/org/agent-audit/internal/testkit"
)

type variables = map[string]string

// setEnv hides the machine's own credentials, and keeps the clouds' libraries from looking for any.
func setEnv(t *testing.T, values variables) {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		for _, prefix := range []string{"ANTHROPIC_", "AWS_", "GOOGLE_", "CLOUD_ML_", "ACTIONS_ID_"} {
			if strings.HasPrefix(name, prefix) {
				t.Setenv(name, "")
			}
		}
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", filepath.Join(t.TempDir(), "missing.json"))
	for name, value := range values {
		t.Setenv(name, value)
	}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func send(t *testing.T, config claude.Config) error {
	client, err := claude.New(t.Context(), config)
	testkit.Must(t, err)
	_, err = client.Send(t.Context(), agent.Request{Model: config.DefaultModel(), MaxTokens: 100, Messages: agent.NewConversation("", "Hello.").Messages})
	return err
}

// issuers plays GitHub's, Anthropic's and Google's token services in front of the model.
func issuers(t *testing.T, model http.Handler) string {
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch r.URL.Path {
		case "/github":
			testkit.Equal(t, r.URL.Query().Get("audience")+" "+r.Header.Get("Authorization"), "https://api.anthropic.com Bearer runner-token")
			fmt.Fprint(w, `{"value": "identity-token"}`)
		case "/v1/oauth/token":
			body, _ := io.ReadAll(r.Body)
			testkit.Contains(t, string(body), `"assertion":"identity-token"`, `"federation_rule_id":"fdrl_1"`, `"organization_id":"org"`)
			fmt.Fprint(w, `{"access_token": "exchanged-token", "token_type": "Bearer", "expires_in": 600}`)
		case "/google":
			testkit.Contains(t, r.FormValue("grant_type"), "jwt-bearer")
			fmt.Fprint(w, `{"access_token": "google-token", "token_type": "Bearer", "expires_in": 600}`)
		default:
			model.ServeHTTP(w, r)
		}
	})
}

func serviceAccount(t *testing.T, tokenURL string) string {
	key, err := rsa.GenerateKey(rand.Reader, 1024)
	testkit.Must(t, err)
	account, err := json.Marshal(variables{
		"type": "service_account", "client_email": "audit@project.example", "token_uri": tokenURL,
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	})
	testkit.Must(t, err)
	return filepath.Join(testkit.Files{"account.json": string(account)}.Dir(t), "account.json")
}

func TestEachCredentialIsSentAndNeverRepeated(t *testing.T) {
	var refusing atomic.Bool
	model := agenttest.Serve(t, func(r agenttest.Request) agenttest.Response {
		if !refusing.Load() {
			return agenttest.Text("Hello.")
		}
		return agenttest.Fail(http.StatusUnauthorized, "bad key "+r.Header.Get("X-Api-Key")+strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	})
	address := issuers(t, model)
	const messages, invoke, other = "/v1/messages", "/model/global.anthropic.claude-sonnet-5-5/invoke", "another-provider's-key"
	for name, test := range map[string]struct {
		provider     string
		env          variables
		path, header string
		want         string
	}{
		"key":              {"anthropic", variables{"ANTHROPIC_API_KEY": "secret-key\n", "ANTHROPIC_AUTH_TOKEN": other}, messages, "Authorization", "Bearer secret-key"},
		"gateway's header": {"anthropic", variables{"ANTHROPIC_CUSTOM_HEADERS": "X-Team: a\r\nX-Api-Key: gateway-key"}, messages, "X-Api-Key", "gateway-key"},
		"bearer token":     {"anthropic", variables{"ANTHROPIC_AUTH_TOKEN": "secret-token"}, messages, "Authorization", "Bearer secret-token"},
		"GitHub's OIDC": {"anthropic", variables{
			"ANTHROPIC_FEDERATION_RULE_ID": "fdrl_1", "ANTHROPIC_ORGANIZATION_ID": "org",
			"ACTIONS_ID_TOKEN_REQUEST_URL": address + "/github", "ACTIONS_ID_TOKEN_REQUEST_TOKEN": "runner-token",
		}, messages, "Authorization", "Bearer exchanged-token"},
		"other OIDC": {"anthropic", variables{
			"ANTHROPIC_FEDERATION_RULE_ID": "fdrl_1", "ANTHROPIC_ORGANIZATION_ID": "org",
			"ANTHROPIC_IDENTITY_TOKEN_FILE": filepath.Join(testkit.Files{"jwt": "identity-token"}.Dir(t), "jwt"),
		}, messages, "Authorization", "Bearer exchanged-token"},
		"Foundry": {"foundry", variables{"ANTHROPIC_FOUNDRY_API_KEY": "azure-key", "ANTHROPIC_API_KEY": other}, messages, "X-Api-Key", "azure-key"},
		"Bedrock by token": {"bedrock", variables{
			"AWS_REGION": "eu-west-1", "AWS_BEARER_TOKEN_BEDROCK": "bedrock-token", "ANTHROPIC_API_KEY": other,
		}, invoke, "Authorization", "Bearer bedrock-token"},
		"Bedrock by signature": {"bedrock", variables{
			"AWS_REGION": "eu-west-1", "AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "secret",
		}, invoke, "Authorization", "/eu-west-1/bedrock/aws4_request"},
		"Vertex": {"vertex", variables{
			"ANTHROPIC_VERTEX_PROJECT_ID": "shop", "GOOGLE_APPLICATION_CREDENTIALS": serviceAccount(t, address+"/google"), "ANTHROPIC_API_KEY": other,
		}, "/v1/projects/shop/locations/global/publishers/anthropic/models/claude-sonnet-5-5:rawPredict", "Authorization", "Bearer google-token"},
	} {
		t.Run(name, func(t *testing.T) {
			setEnv(t, test.env)
			config := claude.Config{Provider: test.provider, BaseURL: address}
			refusing.Store(false)
			testkit.Must(t, send(t, config))
			request := model.Requests()[len(model.Requests())-1]
			testkit.Equal(t, request.Path, test.path)
			testkit.Contains(t, request.Header.Get(test.header), test.want)
			testkit.Equal(t, strings.Contains(fmt.Sprint(request.Header), other), false)
			refusing.Store(true)
			testkit.Equal(t, fmt.Sprint(send(t, config)), string(agent.Unauthorized)+": 401 bad key ***")
		})
	}
}

func TestMissingSettingsAreNamed(t *testing.T) {
	for _, test := range []struct {
		provider string
		env      variables
		want     string
	}{
		{"anthropic", nil, "ANTHROPIC_API_KEY"},
		{"anthropic", variables{"ANTHROPIC_FEDERATION_RULE_ID": "fdrl_1"}, "ANTHROPIC_ORGANIZATION_ID"},
		{"anthropic", variables{"ANTHROPIC_FEDERATION_RULE_ID": "fdrl_1", "ANTHROPIC_ORGANIZATION_ID": "org"}, "id-token: write"},
		{"foundry", nil, "ANTHROPIC_FOUNDRY_API_KEY"},
		{"bedrock", nil, "AWS_REGION"},
		{"vertex", nil, "ANTHROPIC_VERTEX_PROJECT_ID"},
	} {
		setEnv(t, test.env)
		_, err := claude.New(t.Context(), claude.Config{Provider: test.provider})
		testkit.Contains(t, fmt.Sprint(err), test.want)
	}
}

func TestALocalServerNeedsNoKey(t *testing.T) {
	setEnv(t, variables{"ANTHROPIC_BASE_URL": agenttest.Script(t, agenttest.Text("Hello.")).URL})
	testkit.Must(t, send(t, claude.Config{}))
}

func TestARefusedExchangeDoesNotRepeatTheIdentityToken(t *testing.T) {
	claude.NoRetries(t)
	setEnv(t, variables{"ANTHROPIC_FEDERATION_RULE_ID": "fdrl_1", "ANTHROPIC_ORGANIZATION_ID": "org", "ANTHROPIC_IDENTITY_TOKEN": "identity-token"})
	err := send(t, claude.Config{BaseURL: serve(t, func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"error": "invalid_grant", "error_description": "no rule for identity-token"}`, http.StatusUnauthorized)
	})})
	testkit.Equal(t, agent.ReasonOf(err), agent.Unauthorized)
	testkit.Contains(t, fmt.Sprint(err), "no rule for ***")
}

func TestWhatIsNoMessagesAPIIsAnOutage(t *testing.T) {
	claude.NoRetries(t)
	setEnv(t, nil)
	elsewhere := agenttest.Script(t) // fails the test if a redirect is followed
	for _, handler := range []http.HandlerFunc{
		http.RedirectHandler(elsewhere.URL+"/v1/messages", http.StatusTemporaryRedirect).ServeHTTP,
		func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in</html>") },
		func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") },
		func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `{"role": "assistant"}`, strings.Repeat(" ", 9<<20))
		},
	} {
		testkit.Equal(t, agent.ReasonOf(send(t, claude.Config{BaseURL: serve(t, handler), APIKey: agenttest.Key})), agent.Outage)
	}
}
