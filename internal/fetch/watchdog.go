package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

// minProgress is what a server has to send within a watchdog's patience, so that a trickle counts as silence.
const minProgress = 16 << 10

// ErrStalled says that a server was silent, or all but silent, for too long.
var ErrStalled = errors.New("no answer")

// Watchdog ends a request that has stalled, and lets a long download live.
type Watchdog struct {
	patience time.Duration
	timer    *time.Timer
	cancel   context.CancelCauseFunc
}

// Watch gives the context for one request. Stop the watchdog, or close the body that it gave, when that is done.
func Watch(ctx context.Context, patience time.Duration) (context.Context, *Watchdog) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(patience, func() { cancel(fmt.Errorf("%w for %s", ErrStalled, patience)) })
	return ctx, &Watchdog{patience, timer, cancel}
}

// Stop ends the request.
func (w *Watchdog) Stop() {
	w.timer.Stop()
	w.cancel(nil)
}

// Body gives the answer's body, whose progress keeps the request alive.
func (w *Watchdog) Body(body io.ReadCloser) io.ReadCloser {
	w.timer.Reset(w.patience)
	return &watchedBody{ReadCloser: body, watchdog: w}
}

type watchedBody struct {
	io.ReadCloser
	watchdog *Watchdog
	progress int
}

func (b *watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.progress += n; b.progress >= minProgress {
		b.progress = 0
		b.watchdog.timer.Reset(b.watchdog.patience)
	}
	return n, err
}

func (b *watchedBody) Close() error {
	defer b.watchdog.Stop()
	return b.ReadCloser.Close()
}

// pause stops the clock of a body's watchdog, if it has one.
func pause(body io.ReadCloser) (resume func()) {
	watched, ok := body.(*watchedBody)
	if !ok {
		return func() {}
	}
	watched.watchdog.timer.Stop()
	return func() { watched.watchdog.timer.Reset(watched.watchdog.patience) }
}
