package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/org/agent-audit/internal/model"
)

// The ids of the tampering findings.
const (
	tamperedHash    = "TAMPERED-HASH"
	tamperedAddress = "TAMPERED-ADDRESS"
)

// AddTampering adds findings of tampering, and their texts, to a result.
func AddTampering(result *model.Result, findings []model.Finding) {
	result.Findings = append(result.Findings, findings...)
	for _, text := range []model.Advisory{
		{ID: tamperedAddress, Details: "The lockfile names one package version and downloads another, which no audit of the named version covers. " +
			"Find out who changed the entry, then remove it and let the package manager write it again."},
		{ID: tamperedHash, Details: "A published version does not change, yet the lockfile now accepts other content for this one. " +
			"Find out who changed the entry, then restore the base's hash and install again."},
	} {
		at, known := slices.BinarySearchFunc(result.Advisories, text.ID, func(a model.Advisory, id string) int { return strings.Compare(a.ID, id) })
		if !known && slices.ContainsFunc(findings, func(f model.Finding) bool { return f.ID == text.ID }) {
			result.Advisories = slices.Insert(result.Advisories, at, text)
		}
	}
}

// inspect gives a finding of tampering for each registry package of which accuse has something to say.
func inspect(lockfiles []model.Lockfile, id string, accuse func(*model.Lockfile, *model.Package) string) []model.Finding {
	return rule{id, model.Tampering, "lockfile"}.find(lockfiles, func(l *model.Lockfile, p *model.Package) string {
		if p.Source != model.Registry || p.Version == "" {
			return ""
		}
		return accuse(l, p)
	})
}

// changedHashes finds the package versions whose hash is not the base's.
func (l *lineage) changedHashes() []model.Finding {
	return inspect(l.head, tamperedHash, func(lockfile *model.Lockfile, p *model.Package) string {
		if lockfile.Resolved {
			return ""
		}
		// A neighbouring file may rightly list other wheels, so a file that was there is compared with itself alone.
		former := l.formerPath[lockfile.Path]
		var old []model.Download
		for _, origin := range l.origins[lockfile.Path] {
			for _, before := range named(origin, p.Name) {
				if before.Version == p.Version && before.Source == model.Registry && !origin.Resolved && (origin.Path == former || former == "") {
					old = append(old, before.Downloads()...)
				}
			}
		}
		for _, now := range p.Downloads() {
			switch {
			case slices.Contains(old, now):
			case contradicts(lockfile.Ecosystem, digests(old...), digests(now)):
				return fmt.Sprintf("The hash of %s changed while its version did not", p.Label())
			case escapes(old, now):
				return fmt.Sprintf("%s lost its SHA-512 hash and is now downloaded from another address", p.Label())
			}
		}
		return ""
	})
}

// escapes reports whether an npm package moves to another address without the hash that would show its content to be the same.
func escapes(old []model.Download, now model.Download) bool {
	const strongest = "sha512"
	return now.URL != "" && !slices.ContainsFunc(old, func(before model.Download) bool { return before.URL == now.URL }) &&
		digests(old...)[strongest] != nil && digests(now)[strongest] == nil
}

// digests sorts hashes by their algorithm or, for Yarn, their cache key: only those of one kind can be compared.
func digests(downloads ...model.Download) map[string]map[string]bool {
	kinds := map[string]map[string]bool{}
	for _, download := range downloads {
		for hash := range strings.FieldsSeq(download.Hash) {
			cut := strings.IndexAny(hash, "-:/")
			kind, digest := strings.ToLower(hash[:max(cut, 0)]), hash[cut+1:]
			if strings.Trim(digest, "0123456789abcdefABCDEF") == "" {
				digest = strings.ToLower(digest)
			}
			if kinds[kind] == nil {
				kinds[kind] = map[string]bool{}
			}
			kinds[kind][digest] = true
		}
	}
	return kinds
}

func contradicts(ecosystem model.Ecosystem, old, now map[string]map[string]bool) bool {
	for kind, hashes := range now {
		added := 0
		for hash := range hashes {
			if !old[kind][hash] {
				added++
			}
		}
		// A Python release gains wheels, and a lockfile drops those that it no longer needs, so only a swap is suspect.
		// Elsewhere a version is one archive, and npm accepts any of the hashes that it is given.
		swapped := ecosystem != model.PyPI || added == len(hashes) || len(hashes) == len(old[kind])
		if added > 0 && len(old[kind]) > 0 && swapped {
			return true
		}
	}
	return false
}
