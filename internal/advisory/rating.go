package advisory

import (
	"cmp"
	"strings"

	cvss30 "github.com/pandatix/go-cvss/30"
	cvss31 "github.com/pandatix/go-cvss/31"
	cvss40 "github.com/pandatix/go-cvss/40"

	"github.com/org/agent-audit/internal/model"
)

// Rating is a severity and, where a CVSS vector gave it, the vector and its score.
type Rating struct {
	Severity model.Severity
	Score    float64
	CVSS     string
}

// Exceeds reports whether r is the worse rating. Any rating exceeds the lack of one.
func (r Rating) Exceeds(other Rating) bool {
	if r.Severity == model.Unrated || other.Severity == model.Unrated {
		return r.Severity != model.Unrated
	}
	return cmp.Or(r.Severity.Rank()-other.Severity.Rank(), cmp.Compare(r.Score, other.Score)) > 0
}

// rate goes by CVSS 4, else CVSS 3, else the database's label. A vector that does not parse counts as absent.
func rate(vectors []osvSeverity, label string) Rating {
	for _, prefix := range []string{"CVSS:4.", "CVSS:3."} {
		best := Rating{}
		for _, vector := range vectors {
			if !strings.HasPrefix(vector.Score, prefix) {
				continue
			}
			if score, ok := score(vector.Score); ok && score >= best.Score {
				best = Rating{severityOf(score), score, vector.Score}
			}
		}
		if best.CVSS != "" {
			return best
		}
	}
	switch severity := model.Severity(strings.ToLower(label)); severity {
	case model.Critical, model.High, model.Medium, model.Low:
		return Rating{Severity: severity}
	case "moderate":
		return Rating{Severity: model.Medium}
	}
	return Rating{Severity: model.Unrated}
}

func score(vector string) (float64, bool) {
	if parsed, err := cvss40.ParseVector(vector); err == nil {
		return parsed.Score(), true
	}
	if parsed, err := cvss31.ParseVector(vector); err == nil {
		return parsed.BaseScore(), true
	}
	if parsed, err := cvss30.ParseVector(vector); err == nil {
		return parsed.BaseScore(), true
	}
	return 0, false
}

func severityOf(score float64) model.Severity {
	switch {
	case score >= 9:
		return model.Critical
	case score >= 7:
		return model.High
	case score >= 4:
		return model.Medium
	}
	return model.Low
}
