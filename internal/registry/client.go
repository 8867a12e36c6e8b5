package registry

import "github.com/org/agent-audit/internal/fetch"

// Client reads the user's registries.
type Client struct {
	// Maven also gives POMs.
	Maven *Maven
}

// NewClient reads nothing yet.
func NewClient(client *fetch.Client, cache *fetch.Cache, settings *Settings) *Client {
	return &Client{Maven: NewMaven(client, cache, settings.Maven())}
}
