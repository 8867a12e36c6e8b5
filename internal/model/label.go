package model

import "strings"

// CutLabel splits "name@rest" at the first "@" that does not open an npm scope.
func CutLabel(label string) (name, rest string) {
	if len(label) > 1 {
		if at := strings.IndexByte(label[1:], '@'); at >= 0 {
			return label[:at+1], label[at+2:]
		}
	}
	return label, ""
}
