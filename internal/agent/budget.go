package agent

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// Limits bound a whole run, over all its conversations. Zero is no limit.
type Limits struct {
	Dollars float64
	Tokens  int
	Turns   int
	Time    time.Duration
}

// The tokens that a reply may take, thinking included. Near the end of the budget it gets fewer than the most.
const (
	mostReplyTokens  = 16_000
	leastReplyTokens = 1_000
)

// Budget holds conversations to their common limits. Each request first sets aside the most it can
// cost, so requests in flight cannot overshoot together.
type Budget struct {
	limits Limits
	// deadline counts from the first conversation, so that the audit before it takes none of the time.
	deadline func() time.Time

	mu          sync.Mutex
	settled     sync.Cond
	spent, held Spend
}

// NewBudget gives a budget of which nothing is spent.
func NewBudget(limits Limits) *Budget {
	b := &Budget{limits: limits, deadline: sync.OnceValue(func() time.Time { return time.Now().Add(limits.Time) })}
	b.settled.L = &b.mu
	return b
}

// Spent gives what all conversations have used so far.
func (b *Budget) Spent() Spend {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.spent
}

func (b *Budget) timed(ctx context.Context) (context.Context, context.CancelFunc) {
	if b.limits.Time == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithDeadlineCause(ctx, b.deadline(), &Stop{OutOfTime, b.limits.Time.String()})
}

// hold is what one request has set aside.
type hold struct {
	Spend
	// short is the limit that made the reply's allowance less than the most, if one did.
	short error
}

// reserve sets aside the worst case of a request. If that does not fit, it waits for those in
// flight, which mostly cost far less than they hold, and only then allows a shorter reply.
func (b *Budget) reserve(price Price, promptTokens int) (hold, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	var short error
	for replyTokens := mostReplyTokens; replyTokens >= leastReplyTokens; {
		worst := price.of(Usage{CacheWrite: promptTokens, Output: replyTokens})
		switch err := b.exceededBy(worst); {
		case err == nil:
			b.held.Add(worst)
			return hold{worst, short}, nil
		case b.held.Turns > 0:
			b.settled.Wait()
		default:
			short, replyTokens = err, replyTokens/2
		}
	}
	return hold{}, short
}

func (b *Budget) exceededBy(total Spend) error {
	total.Add(b.spent)
	total.Add(b.held)
	switch limit := b.limits; {
	case limit.Dollars > 0 && total.Dollars > limit.Dollars:
		return &Stop{OutOfDollars, fmt.Sprintf("$%g", limit.Dollars)}
	case limit.Tokens > 0 && total.Tokens() > limit.Tokens:
		return &Stop{OutOfTokens, fmt.Sprint(limit.Tokens)}
	case limit.Turns > 0 && total.Turns > limit.Turns:
		return &Stop{OutOfTurns, fmt.Sprint(limit.Turns)}
	}
	return nil
}

func (b *Budget) settle(h hold, cost Spend) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.held.Add(Spend{CacheWrite: -h.CacheWrite, Output: -h.Output, Turns: -1, Dollars: -h.Dollars})
	b.spent.Add(cost)
	b.settled.Broadcast()
}
