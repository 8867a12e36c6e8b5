package agent

import "errors"

// Reason says why a conversation stopped before its end, in words fit for a report.
type Reason string

// The reasons for stopping.
const (
	OutOfDollars Reason = "the limit on dollars was reached"
	OutOfTokens  Reason = "the limit on tokens was reached"
	OutOfTurns   Reason = "the limit on turns was reached"
	OutOfTime    Reason = "the limit on time was reached"
	Interrupted  Reason = "the run was interrupted"

	Refused    Reason = "the model refused"
	CutOff     Reason = "the model's reply was cut off"
	TooLong    Reason = "the conversation outgrew the model's context"
	Unfinished Reason = "the model did not finish"
	Rejected   Reason = "the model's API rejected the request"

	Unauthorized Reason = "the model's credentials are missing or were not accepted"
	NoSuchModel  Reason = "the model is unknown or retired"
	RateLimited  Reason = "the model's API is at its rate or spend limit"
	Outage       Reason = "the model's API is unavailable"
)

// Stop is the error of a conversation that did not reach its end.
type Stop struct {
	Reason Reason
	// Detail may hold the endpoint's words, which are untrusted.
	Detail string
}

func (s *Stop) Error() string {
	if s.Detail == "" {
		return string(s.Reason)
	}
	return string(s.Reason) + ": " + s.Detail
}

// ReasonOf gives the reason of the Stop in err, or "".
func ReasonOf(err error) Reason {
	if stop, ok := errors.AsType[*Stop](err); ok {
		return stop.Reason
	}
	return ""
}

// lasting reports whether every other request to the model would fail in the same way.
func (r Reason) lasting() bool {
	return r == Unauthorized || r == NoSuchModel || r == RateLimited || r == Outage
}
