package cli

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/org/agent-audit/internal/report"
)

// screen gives the options that suit standard output.
func (p *program) screen() report.Options {
	width, isTerminal := terminalWidth(p.stdout)
	return report.Options{Width: width, Color: isTerminal && os.Getenv("NO_COLOR") == ""}
}

func terminalWidth(w io.Writer) (width int, isTerminal bool) {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0, false
	}
	width, _, err := term.GetSize(int(file.Fd()))
	return max(width, 0), err == nil
}

// progress shows what is under way on a terminal's last line; "" clears it.
func (p *program) progress(activity string) {
	if _, isTerminal := terminalWidth(p.stderr); isTerminal {
		fmt.Fprint(p.stderr, "\r\x1b[K", activity)
	}
}
