package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/pflag"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/fetch"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/report"
)

const feedOff = "off"

func (c *config) feedFlags(flags *pflag.FlagSet) {
	c.kevURL, c.epssURL = advisory.DefaultKEV, advisory.DefaultEPSS
	clean := func(text string) (string, error) {
		if strings.EqualFold(text, feedOff) {
			return feedOff, nil
		}
		return cleanAddress(text)
	}
	flags.Var(checked{&c.kevURL, "URL", clean}, "kev-url", "address of CISA's catalogue of known exploited vulnerabilities, or off")
	flags.Var(checked{&c.epssURL, "URL", clean}, "epss-url", "address of the EPSS scores, or off")
}

func (c *config) feeds() (feeds []advisory.Feed) {
	if c.kevURL != feedOff {
		feeds = append(feeds, advisory.KEV(c.kevURL))
	}
	if c.epssURL != feedOff {
		feeds = append(feeds, advisory.EPSS(c.epssURL))
	}
	return feeds
}

// startFeeds reads the feeds in the background. Once the result has all its findings, finish marks them.
func (a *auditRun) startFeeds(ctx context.Context, result *model.Result) (finish func()) {
	if !slices.ContainsFunc(result.Lockfiles, func(l model.Lockfile) bool { return len(l.Packages) > 0 }) {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	feeds, cache := a.cfg.feeds(), fetch.NewCache(a.cacheDir)
	readings := make([]advisory.Reading, len(feeds))
	var reading sync.WaitGroup
	for i, feed := range feeds {
		reading.Go(func() {
			if a.cfg.offline {
				readings[i] = feed.Stored(cache)
			} else {
				readings[i] = feed.Read(ctx, a.client, cache)
			}
		})
	}
	return func() {
		defer cancel()
		if !advisory.AnyCVE(result.Findings) {
			cancel()
			reading.Wait()
			return
		}
		reading.Wait()
		for i := range readings {
			result.Layers = append(result.Layers, readings[i].Mark(result.Findings))
		}
	}
}

// storeFeeds downloads the feeds for offline scans, which can do without them.
func (p *program) storeFeeds(ctx context.Context, cfg *config, cacheDir string) {
	for _, feed := range cfg.feeds() {
		fmt.Fprintf(p.stderr, "Downloading %s\n", feed.Name)
		if err := feed.Update(ctx, newClient(), fetch.NewCache(cacheDir)); err != nil {
			fmt.Fprintf(p.stderr, "%s was not updated: %v\n", feed.Name, report.Plain(err.Error()))
		}
	}
}
