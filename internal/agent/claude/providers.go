package claude

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2/bedrock"
	"github.com/anthropics/anthropic-sdk-go/v2/foundry"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/sethvargo/go-githubactions"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	"golang.org/x/oauth2/google"

	"github.com/org/agent-audit/internal/agent"
)

// Providers names those who serve the API.
var Providers = []string{"anthropic", "bedrock", "vertex", "foundry"}

// Config says where the model is. What it leaves out comes from the provider's usual variables.
type Config struct {
	Provider string
	BaseURL  string
	// APIKey is for Anthropic or a compatible address.
	APIKey string
}

// DefaultModel gives the provider's name for agent.DefaultModel.
func (c Config) DefaultModel() string {
	if c.Provider == "bedrock" {
		return "global.anthropic." + agent.DefaultModel
	}
	return agent.DefaultModel
}

type options = []option.RequestOption

// federationAudience is what a federation rule expects of GitHub's token.
const federationAudience = "https://api.anthropic.com"

func (c *Client) provider(ctx context.Context, config Config) (chosen options, err error) {
	switch config.Provider {
	case "bedrock":
		chosen, err = onBedrock(ctx)
	case "vertex":
		chosen, err = onVertex(ctx)
	case "foundry":
		chosen, err = onFoundry(config.BaseURL)
	default:
		chosen, err = c.atAnthropic(config)
	}
	return chosen, err
}

// env trims a value, since a secret is often stored with its line end.
func env(name string) string { return strings.TrimSpace(os.Getenv(name)) }

func (c *Client) atAnthropic(config Config) (chosen options, err error) {
	address := cmp.Or(config.BaseURL, env("ANTHROPIC_BASE_URL"))
	if address != "" {
		chosen = append(chosen, option.WithBaseURL(address))
	}
	for line := range strings.Lines(env("ANTHROPIC_CUSTOM_HEADERS")) {
		if name, value, ok := strings.Cut(line, ":"); ok {
			c.hide(strings.TrimSpace(value))
			chosen = append(chosen, option.WithHeader(strings.TrimSpace(name), strings.TrimSpace(value)))
		}
	}
	key, token := cmp.Or(config.APIKey, env("ANTHROPIC_API_KEY")), env("ANTHROPIC_AUTH_TOKEN")
	rule := env("ANTHROPIC_FEDERATION_RULE_ID")
	switch {
	case key != "":
		return append(chosen, option.WithAPIKey(key)), nil
	case token != "":
		return append(chosen, option.WithAuthToken(token)), nil
	case rule != "":
		federation, err := c.federation(rule)
		return append(chosen, federation), err
	case address != "":
		return chosen, nil // a local server needs no key
	}
	return nil, errors.New("set ANTHROPIC_API_KEY or the input anthropic-api-key (pull requests of forks and Dependabot get no secrets)")
}

func (c *Client) federation(rule string) (option.RequestOption, error) {
	var identity option.IdentityTokenFunc
	switch token, file := env("ANTHROPIC_IDENTITY_TOKEN"), env("ANTHROPIC_IDENTITY_TOKEN_FILE"); {
	case env("ANTHROPIC_ORGANIZATION_ID") == "":
		return nil, errors.New("ANTHROPIC_FEDERATION_RULE_ID needs ANTHROPIC_ORGANIZATION_ID")
	case file != "":
		identity = option.IdentityTokenFile(file)
	case token != "":
		identity = func(context.Context) (string, error) { return token, nil }
	case env("ACTIONS_ID_TOKEN_REQUEST_URL") != "":
		c.hide(env("ACTIONS_ID_TOKEN_REQUEST_TOKEN"))
		identity = func(ctx context.Context) (string, error) {
			return githubactions.New().GetIDToken(ctx, federationAudience)
		}
	default:
		return nil, errors.New("there is no identity token: give the job the permission id-token: write (a fork's pull request cannot have it)")
	}
	return option.WithFederationTokenProvider(func(ctx context.Context) (string, error) {
		token, err := identity(ctx)
		c.hide(token)
		return token, err
	}, option.FederationOptions{
		FederationRuleID: rule,
		OrganizationID:   env("ANTHROPIC_ORGANIZATION_ID"),
		ServiceAccountID: env("ANTHROPIC_SERVICE_ACCOUNT_ID"),
		WorkspaceID:      env("ANTHROPIC_WORKSPACE_ID"),
	}), nil
}

func onFoundry(address string) (options, error) {
	client, err := foundry.NewClient(foundry.ClientConfig{BaseURL: address, APIKey: env("ANTHROPIC_FOUNDRY_API_KEY")})
	if err != nil {
		return nil, errors.New("set ANTHROPIC_FOUNDRY_API_KEY, and either ANTHROPIC_FOUNDRY_RESOURCE or a base URL")
	}
	return client.Options, nil
}

func onBedrock(ctx context.Context) (options, error) {
	config, err := awsconfig.LoadDefaultConfig(ctx)
	if err == nil && config.Region == "" {
		err = errors.New("set AWS_REGION")
	}
	if err == nil && env("AWS_BEARER_TOKEN_BEDROCK") == "" {
		_, err = config.Credentials.Retrieve(ctx)
	}
	return options{bedrock.WithConfig(config)}, err
}

// onVertex does without the SDK's package for Vertex, which links gRPC and Google's API client.
func onVertex(ctx context.Context) (options, error) {
	project, region := env("ANTHROPIC_VERTEX_PROJECT_ID"), cmp.Or(env("CLOUD_ML_REGION"), "global")
	if project == "" {
		return nil, errors.New("set ANTHROPIC_VERTEX_PROJECT_ID")
	}
	tokens, err := google.DefaultTokenSource(ctx, "https://www.googleapis.com/auth/cloud-platform")
	if err != nil {
		return nil, err
	}
	toVertex := func(request *http.Request, next option.MiddlewareNext) (*http.Response, error) {
		token, err := tokens.Token()
		if err != nil {
			return nil, err
		}
		token.SetAuthHeader(request)
		if err := forVertex(request, project, region); err != nil {
			return nil, err
		}
		return next(request)
	}
	return options{option.WithBaseURL("https://" + vertexHost(region)), option.WithMiddleware(toVertex)}, nil
}

func vertexHost(region string) string {
	switch region {
	case "global":
		return "aiplatform.googleapis.com"
	case "us", "eu":
		return "aiplatform." + region + ".rep.googleapis.com"
	}
	return region + "-aiplatform.googleapis.com"
}

// forVertex moves the model into the path, and the API's version into the body.
func forVertex(request *http.Request, project, region string) error {
	body, readErr := io.ReadAll(request.Body)
	request.URL.Path = fmt.Sprintf("%s/projects/%s/locations/%s/publishers/anthropic/models/%s:rawPredict",
		strings.TrimSuffix(request.URL.Path, "/messages"), project, region, gjson.GetBytes(body, "model").Str)
	body, deleteErr := sjson.DeleteBytes(body, "model")
	body, setErr := sjson.SetBytes(body, "anthropic_version", request.Header.Get("Anthropic-Version"))
	request.Header.Del("Anthropic-Version")
	request.Body, request.GetBody, request.ContentLength = io.NopCloser(bytes.NewReader(body)), nil, int64(len(body))
	return cmp.Or(readErr, deleteErr, setErr)
}
