package lockfiles

import "strings"

// startsLikeVersion tells a version from a range, a tag or nothing.
func startsLikeVersion(text string) bool {
	text = strings.TrimPrefix(text, "v")
	return text != "" && text[0] >= '0' && text[0] <= '9'
}

// within reports whether name lies below dir.
func within(dir, name string) bool {
	return dir == "." && !strings.HasPrefix(name, "../") || strings.HasPrefix(name, dir+"/")
}
