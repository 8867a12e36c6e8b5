package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/model"
)

func (p *program) dbCommand() *cobra.Command {
	var cfg config
	var exportURL string
	var names []string
	update := &cobra.Command{
		Use:   "update",
		Short: "Download and index advisories for offline use",
		Example: `  agent-audit db update && agent-audit scan --offline
  agent-audit db update --ecosystem pypi,golang`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ecosystems, err := chooseEcosystems(names)
			if err != nil {
				return err
			}
			cacheDir := cmp.Or(cfg.cacheDir, defaultCacheDir())
			if cacheDir == "" {
				return errors.New("there is no cache folder to store advisories in; pass --cache-dir")
			}
			p.storeFeeds(command.Context(), &cfg, cacheDir)
			log := func(message string) { fmt.Fprintln(p.stderr, message) }
			return failed(advisory.Update(command.Context(), newClient(), exportURL, cacheDir, ecosystems, log))
		},
	}
	update.Flags().StringSliceVar(&names, "ecosystem", ecosystemNames(), "ecosystems to download")
	addressVar(update.Flags(), &exportURL, "osv-export-url", advisory.DefaultExport, "address of OSV's export")
	cfg.feedFlags(update.Flags())
	cfg.cacheFlag(update.Flags())

	command := &cobra.Command{
		Use:     "db",
		Short:   "Manage the offline advisory database",
		Example: update.Example,
		RunE:    func(*cobra.Command, []string) error { return errors.New("did you mean `agent-audit db update`?") },
	}
	command.AddCommand(update)
	return command
}

func ecosystemNames() []string {
	var names []string
	for _, ecosystem := range model.Ecosystems {
		names = append(names, string(ecosystem))
	}
	return names
}

func chooseEcosystems(names []string) ([]model.Ecosystem, error) {
	var ecosystems []model.Ecosystem
	for _, name := range names {
		chosen, err := choose(name, ecosystemNames())
		if err != nil {
			return nil, fmt.Errorf("--ecosystem %q: %w", name, err)
		}
		ecosystems = append(ecosystems, model.Ecosystem(chosen))
	}
	return ecosystems, nil
}
