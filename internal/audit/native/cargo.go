package native

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/advisory"
	"github.com/org/agent-audit/internal/model"
	"github.com/org/agent-audit/internal/sandbox"
)

const (
	// cargoSource is how Cargo.lock marks a crate of the default registry.
	cargoSource = "registry+https://github.com/rust-lang/crates.io-index"
	// cargoSettings keep cargo-audit from the registry's index, which it would not ask through the user's mirror.
	cargoSettings = "[yanked]\nenabled = false\nupdate_index = false\n"
)

type cargoReport struct {
	Database struct {
		Advisories int `json:"advisory-count"`
	} `json:"database"`
	Vulnerabilities struct {
		List []cargoEntry `json:"list"`
	} `json:"vulnerabilities"`
	Warnings map[string][]cargoEntry `json:"warnings"`
}

type cargoEntry struct {
	Advisory struct {
		ID            string   `json:"id"`
		Aliases       []string `json:"aliases"`
		Title         string   `json:"title"`
		Description   string   `json:"description"`
		CVSS          string   `json:"cvss"`
		Categories    []string `json:"categories"`
		Informational string   `json:"informational"`
		Withdrawn     string   `json:"withdrawn"`
	} `json:"advisory"`
	Versions struct {
		Patched []string `json:"patched"`
	} `json:"versions"`
	Package struct {
		Name    string `json:"name"`
		Version string `json:"version"`
	} `json:"package"`
}

func (t *Tools) cargoAudit(ctx context.Context, lockfiles []model.Lockfile) (findings, error) {
	return t.runBatch(ctx, lockfiles, batch{"cargo-audit", `[A-Za-z_][\w-]* ` + semanticVersion, t.askCargo})
}

func (t *Tools) askCargo(ctx context.Context, releases []model.Release) (claims []advisory.Claim, err error) {
	var lock strings.Builder
	lock.WriteString("version = 3\n")
	for _, release := range releases {
		fmt.Fprintf(&lock, "[[package]]\nname = %q\nversion = %q\nsource = %q\n", release.Name, release.Version, cargoSource)
	}
	output, err := t.run(ctx, "", map[string]string{"Cargo.lock": lock.String(), ".cargo/audit.toml": cargoSettings}, t.cargoCommand())
	if err != nil {
		return nil, err
	}
	var report cargoReport
	if decode(output.Stdout, &report) != nil {
		return nil, complaint(cmp.Or(string(output.Stderr), output.Complaint()))
	}
	if report.Database.Advisories == 0 {
		return nil, errors.New("its database holds no advisory")
	}
	from := regexp.MustCompile(`(?:>=|\^|~)\s*(` + semanticVersion + `)`)
	for _, entry := range slices.Concat(append(slices.Collect(maps.Values(report.Warnings)), report.Vulnerabilities.List)...) {
		a, release := entry.Advisory, model.Release{Ecosystem: model.Cargo, Name: entry.Package.Name, Version: entry.Package.Version}
		record := advisory.Record{
			ID: a.ID, Aliases: a.Aliases, Summary: a.Title, Details: a.Description, Rating: advisory.Rate(a.CVSS, ""),
			Fixed: nextAbove(release, bounds(from, entry.Versions.Patched...)),
		}
		if slices.Contains(a.Categories, "malicious") {
			record.Kind = model.Malware
		} else if a.Informational != "" {
			record.Kind = model.Notice
		}
		if a.ID != "" && a.Withdrawn == "" {
			claims = append(claims, advisory.Claim{Release: release, Record: record})
		}
	}
	return claims, nil
}

// cargoCommand reads the user's folder as it is, or has the tool keep its own clone in the cache.
func (t *Tools) cargoCommand() sandbox.Command {
	command := sandbox.Command{Program: "cargo-audit", Args: []string{"audit", "--json", "--file", "Cargo.lock"}}
	if filepath.IsAbs(t.CargoDatabase) {
		command.Args, command.Reads = append(command.Args, "--no-fetch", "--db", t.CargoDatabase), []string{t.CargoDatabase}
		return command
	}
	clone := filepath.Join(cmp.Or(t.Launcher.Cache("cargo-audit"), "."), fmt.Sprintf("%.8x", sha256.Sum256([]byte(t.CargoDatabase))))
	if command.Args = append(command.Args, "--db", clone); t.CargoDatabase != "" {
		command.Args = append(command.Args, "--url", t.CargoDatabase)
	}
	return command
}
