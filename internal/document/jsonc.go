package document

import "bytes"

// JSONC reads JSON that may have comments and trailing commas. It blanks them in data.
func JSONC(data []byte) (*Node, error) {
	comma := -1
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case isSpace(c):
		case c == '/':
			i += blankComment(data[i:])
		case c == ',':
			comma = i
		case c == '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
			comma = -1
		default:
			if comma >= 0 && (c == '}' || c == ']') {
				data[comma] = ' '
			}
			comma = -1
		}
	}
	return JSON(data)
}

// blankComment blanks the comment that opens data, if one does, and gives the offset of its last byte.
func blankComment(data []byte) int {
	closer := "\n"
	if bytes.HasPrefix(data, []byte("/*")) {
		closer = "*/"
	} else if !bytes.HasPrefix(data, []byte("//")) {
		return 0
	}
	body, _, _ := bytes.Cut(data[2:], []byte(closer))
	comment := data[:min(2+len(body)+len(closer), len(data))]
	for i, c := range comment {
		if c != '\n' {
			comment[i] = ' '
		}
	}
	return len(comment) - 1
}
