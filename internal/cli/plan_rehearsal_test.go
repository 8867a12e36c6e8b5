package cli

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/org/agent-audit/internal/advisory/osvtest"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/registry/registrytest"
	"github.com/org/agent-audit/internal/testkit"
)

func TestThePlanAsksWhileAToolIsStillAtWork(t *testing.T) {
	t.Parallel()
	u := newToolUser(t, osvtest.Record{Ecosystem: model.NPM, Name: "leaky", ID: "GHSA-aaaa-aaaa-aaaa", Fixed: "1.5.0", Severity: "HIGH"})
	releases, err := url.Parse(registrytest.New(t,
		registrytest.Release{Ecosystem: model.NPM, Name: "leaky", Version: "1.0.0"},
		registrytest.Release{Ecosystem: model.NPM, Name: "leaky", Version: "1.5.0"}).URL)
	testkit.Must(t, err)
	// npm audit gets no answer until the package's versions have been asked for, which it does only afterwards.
	asked := make(chan struct{})
	release := sync.OnceFunc(func() { close(asked) })
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/npm/-/") {
			<-asked
			u.osv.Config.Handler.ServeHTTP(w, r)
			return
		}
		release()
		httputil.NewSingleHostReverseProxy(releases).ServeHTTP(w, r)
	}))
	defer registry.Close()
	defer release()

	project := files{"package.json": `{"dependencies": {"leaky": "*"}}`, "package-lock.json": npmLock("leaky")}
	got := u.scan(project.Dir(t), "--npm-registry", registry.URL+"/npm", "--native-timeout", "1m").exits(exitFailed)
	testkit.Equal(t, got.toolOutcomes(), []string{"npm-audit ran: 1 package"})
	upgrades := got.result().Upgrades
	if len(upgrades) != 1 || upgrades[0].To != "1.5.0" {
		t.Errorf("the plan is %+v", upgrades)
	}
}
