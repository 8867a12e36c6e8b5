package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// grace is less than the 7.5 seconds that a runner gives a cancelled step.
const grace = 5 * time.Second

// UntilSignal gives a context that SIGINT and SIGTERM end, so that the run can clean up. A second signal ends
// the process at once. So does the end of the grace: a write to a pipe that nobody reads heeds no context.
func UntilSignal() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		stop()
		time.Sleep(grace)
		os.Exit(exitIncomplete)
	})
	return ctx
}
