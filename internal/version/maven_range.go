package version

import (
	"errors"
	"strings"
)

const mavenPunctuation = "[](),"

func parseMavenRange(text string) ([]conditions, error) {
	if text == "" {
		return nil, errors.New("it is empty")
	}
	if !strings.ContainsAny(text, mavenPunctuation) {
		text = "[" + text + "]"
	}
	var alternatives []conditions
	for text != "" {
		end := strings.IndexAny(text, "])")
		if end < 0 || text[0] != '[' && text[0] != '(' {
			return nil, errors.New("an interval lacks a bracket")
		}
		interval, err := parseMavenInterval(text[1:end], text[0] == '[', text[end] == ']')
		if err != nil {
			return nil, err
		}
		alternatives = append(alternatives, interval)
		text = strings.TrimLeft(text[end+1:], ", \t\r\n")
	}
	return alternatives, nil
}

func parseMavenInterval(text string, withLow, withHigh bool) (conditions, error) {
	low, high, pair := strings.Cut(text, ",")
	low, high = strings.TrimSpace(low), strings.TrimSpace(high)
	switch {
	case strings.ContainsAny(low+high, mavenPunctuation):
		return nil, errors.New("an interval has a stray bracket or comma")
	case !pair && (low == "" || !withLow || !withHigh):
		return nil, errors.New("a single version is written as [version]")
	case !pair:
		high = low
	case low != "" && high != "" && compareMaven(low, high) > 0:
		return nil, errors.New("an interval ends before it starts")
	}
	before := func(a, b string, orSame bool) bool {
		order := compareMaven(a, b)
		return order < 0 || order == 0 && orSame
	}
	return conditions{
		func(v string) bool { return low == "" || before(low, v, withLow) },
		func(v string) bool { return high == "" || before(v, high, withHigh) },
	}, nil
}
