package invoke

// maxValues bounds what decoding allocates: a body of nothing but tiny values takes a hundred times its size.
const maxValues = 20_000

// countValues counts the marks that a member or an item can follow. A decoder would recurse to do so.
func countValues(body []byte) (n int) {
	for i, inString := 0, false; i < len(body); i++ {
		switch c := body[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case !inString && (c == ',' || c == '[' || c == '{'):
			n++
		}
	}
	return n
}
