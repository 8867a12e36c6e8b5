package cli

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/org/agent-audit/internal/advisory/osvtest"
	"github.com/org/agent-audit/internal/registry/registrytest"
)

// tripwire gives the environment under which every request that would leave the machine goes to a
// loopback proxy, which refuses it and tells tripped.
func tripwire(t *testing.T, tripped func(format string, args ...any)) []string {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		tripped("the program asked for %s; give it a loopback address, as scanOnline does", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	const loopback = "127.0.0.1,localhost"
	return []string{
		"HTTP_PROXY=" + proxy.URL, "HTTPS_PROXY=" + proxy.URL, "NO_PROXY=" + loopback,
		"http_proxy=" + proxy.URL, "https_proxy=" + proxy.URL, "no_proxy=" + loopback,
	}
}

// services stand in for all that an online scan asks.
type services struct {
	osv      *osvtest.Server
	registry *registrytest.Server
}

// newServices serves the advisories in the folder db, and the releases.
func newServices(t *testing.T, db string, releases ...registrytest.Release) services {
	return services{osvtest.Load(t, db), registrytest.New(t, releases...)}
}

func (s services) flags() []string {
	return append(s.registry.Flags(), "--osv-url", s.osv.URL, "--kev-url", s.osv.KEVURL(), "--epss-url", s.osv.EPSSURL())
}

// scanOnline audits dir against the services and gives JSON.
func (u *user) scanOnline(dir string, s services, args ...string) outcome {
	u.t.Helper()
	return u.run(append(append([]string{"scan", dir, "--format", "json"}, s.flags()...), args...)...)
}

func (u *user) updateDB(s services) outcome {
	u.t.Helper()
	return u.run("db", "update", "--osv-export-url", s.osv.ExportURL, "--kev-url", s.osv.KEVURL(), "--epss-url", s.osv.EPSSURL())
}

func TestTripwireNoticesARequestThatWouldLeave(t *testing.T) {
	t.Parallel()
	hosts := make(chan any, 16)
	u := newUser(t, tripwire(t, func(_ string, args ...any) { hosts <- args[0] })...)
	db := leakyAdvisories(t)
	u.scanOnline(files{"requirements.txt": "leaky==1.0.0\n"}.Dir(t), newServices(t, db), "--osv-url", "http://osv.example").exits(exitIncomplete)
	if len(hosts) == 0 || <-hosts != "osv.example" {
		t.Error("the request went unnoticed")
	}
}
