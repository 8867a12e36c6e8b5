// Package claude reaches the Messages API, at Anthropic, a cloud or any compatible address.
// No other package imports Anthropic's SDK.
package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"github.com/org/agent-audit/internal/agent"
)

var retries = 4

const (
	maxReplyBytes  = 8 << 20
	maxDetailRunes = 300
	// shortestSecret spares the stand-ins that local servers are given, such as "x", from being hidden in every word.
	shortestSecret = 8
)

// Client is an agent.Client.
type Client struct {
	messages anthropic.MessageService
	// secrets holds every credential that was sent, since an endpoint may repeat one in an error.
	secrets sync.Map
}

// New gives a client. Its error says which of the provider's settings is missing.
func New(ctx context.Context, config Config) (*Client, error) {
	c := &Client{}
	provider, err := c.provider(ctx, config)
	if err != nil {
		return nil, err
	}
	options := append([]option.RequestOption{
		option.WithEnvironmentProduction(), option.WithoutOpenTelemetry(), option.WithMaxRetries(retries),
		// Go would pass the key's header, and the user's source, on to wherever a redirect points.
		option.WithHTTPClient(&http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}),
	}, provider...)
	if config.BaseURL != "" {
		options = append(options, option.WithBaseURL(config.BaseURL))
	}
	c.messages = anthropic.NewMessageService(append(options, option.WithMiddleware(c.watch))...)
	return c, nil
}

func (c *Client) watch(request *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	for _, name := range []string{"Authorization", "X-Api-Key", "X-Amz-Security-Token"} {
		c.hide(strings.TrimPrefix(request.Header.Get(name), "Bearer "))
	}
	response, err := next(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxReplyBytes)
	}
	return response, err
}

func (c *Client) hide(secret string) {
	if len(secret) >= shortestSecret {
		c.secrets.Store(secret, true)
	}
}

// Send asks for one turn.
func (c *Client) Send(ctx context.Context, request agent.Request) (reply agent.Reply, err error) {
	var body []byte
	if _, err := c.messages.New(ctx, params(request), option.WithResponseBodyInto(&body)); err != nil {
		return reply, c.stop(err)
	}
	if json.Unmarshal(body, &reply) != nil || reply.Role != agent.Assistant {
		return reply, &agent.Stop{Reason: agent.Outage, Detail: "the answer is not a message; check the base URL"}
	}
	return reply, nil
}

// params marks two points for the cache: the end of what conversations share, and the end of this one.
func params(request agent.Request) anthropic.MessageNewParams {
	cache := anthropic.NewCacheControlEphemeralParam()
	p := anthropic.MessageNewParams{
		Model:        request.Model,
		MaxTokens:    int64(request.MaxTokens),
		CacheControl: cache,
		OutputConfig: anthropic.OutputConfigParam{Effort: anthropic.OutputConfigEffort(request.Effort)},
	}
	if request.System != "" {
		p.System = []anthropic.TextBlockParam{{Text: request.System, CacheControl: cache}}
	}
	for _, tool := range request.Tools {
		p.Tools = append(p.Tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name:        tool.Name,
			Description: anthropic.String(tool.Description),
			InputSchema: param.Override[anthropic.ToolInputSchemaParam](tool.Schema),
			Strict:      anthropic.Bool(true),
		}})
	}
	for _, message := range request.Messages {
		p.Messages = append(p.Messages, param.Override[anthropic.MessageParam](message))
	}
	return p
}

func (c *Client) stop(err error) *agent.Stop {
	stop := &agent.Stop{Reason: agent.Outage, Detail: err.Error()}
	if refusal, ok := errors.AsType[*anthropic.Error](err); ok {
		message := cmp.Or(refusal.Message, refusal.RawJSON())
		stop = &agent.Stop{Reason: reason(refusal.StatusCode, message), Detail: fmt.Sprintf("%d %s", refusal.StatusCode, message)}
	} else if _, lost := errors.AsType[*url.Error](err); !lost && strings.Contains(stop.Detail, "token") {
		// The libraries that fetch and exchange tokens export no error type.
		stop.Reason = agent.Unauthorized
	}
	for secret := range c.secrets.Range {
		stop.Detail = strings.ReplaceAll(stop.Detail, secret.(string), "***")
	}
	stop.Detail = fmt.Sprintf("%.*s", maxDetailRunes, strings.Join(strings.Fields(stop.Detail), " "))
	return stop
}

func reason(status int, message string) agent.Reason {
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return agent.Unauthorized
	case status == http.StatusNotFound || status == http.StatusGone:
		return agent.NoSuchModel
	case status == http.StatusTooManyRequests || status == http.StatusPaymentRequired:
		return agent.RateLimited
	case status == http.StatusRequestEntityTooLarge || strings.Contains(message, "prompt is too long"):
		return agent.TooLong
	case status == http.StatusBadRequest || status == http.StatusUnprocessableEntity:
		return agent.Rejected
	}
	return agent.Outage
}
