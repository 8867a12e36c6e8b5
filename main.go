// Command agent-audit audits a project's dependencies, as a CLI or as a GitHub Action.
package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/org/agent-audit/internal/cli"
)

func main() {
	delayFirstCollection()
	os.Exit(cli.Run(cli.UntilSignal(), os.Args[1:], os.Stdout, os.Stderr))
}

// delayFirstCollection lets the heap reach 40 MB, not 4, before garbage is first collected: most scans
// end below that. Larger ones go on at the usual pace, and a GOGC or GOMEMLIMIT of the user's holds throughout.
func delayFirstCollection() {
	if os.Getenv("GOGC") == "" {
		usual := debug.SetGCPercent(1000)
		runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
	}
}
