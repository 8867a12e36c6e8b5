package cli

import (
	"runtime/debug"
	"strings"
)

// release is set by the linker in release builds.
var release string

// git fills these in when it makes an archive, which is how the runner gets the Action's source.
var (
	archivedCommit = "$Format:%H$"
	archivedTag    = "$Format:%(describe:tags,match=v*.*.*)$"
)

// ownVersion is the release, else what git recorded of the archive, else what the go command recorded of
// the module or the checkout: an archive may be unpacked in another project's checkout.
func ownVersion() string {
	info, recorded := debug.ReadBuildInfo()
	switch {
	case release != "":
		return release
	case strings.HasPrefix(archivedTag, "v"):
		return archivedTag
	case !strings.HasPrefix(archivedCommit, "$"):
		return "devel-" + archivedCommit[:12]
	case recorded && strings.HasPrefix(info.Main.Version, "v"):
		return info.Main.Version
	}
	return "devel"
}
