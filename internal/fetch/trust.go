package fetch

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
)

// Trusting gives a client that trusts the certificates of a PEM bundle beside the system's.
func (c *Client) Trusting(bundle string) *Client {
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	roots.AppendCertsFromPEM([]byte(bundle))
	transport := c.http.Transport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	web, client := *c.http, *c
	web.Transport, client.http = transport, &web
	return &client
}
