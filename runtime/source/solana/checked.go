package solana

import (
	"bytes"
	"errors"
	"math"

	"github.com/go-faster/jx"
)

// checked reads JSON that jx has already found to be well formed, and so spares checking each byte again.
// It only has to notice a value of the wrong type.
type checked struct {
	text []byte
	at   int
}

var errWrongType = errors.New("a member of a transaction has the wrong type")

// next gives the first byte of the next value, key or closing bracket, and 0 at the end.
func (d *checked) next() byte {
	for ; d.at < len(d.text); d.at++ {
		if c := d.text[d.at]; c > ' ' && c != ',' && c != ':' {
			return c
		}
	}
	return 0
}

// members calls read for each member of an object that is not null.
func (d *checked) members(read func(name []byte) error) error {
	if d.next() != '{' {
		return errWrongType
	}
	for d.at++; d.next() != '}'; {
		name, err := d.str()
		if err != nil {
			return err
		}
		if d.next() == 'n' {
			d.at += len("null")
		} else if err := read(name); err != nil {
			return err
		}
	}
	d.at++
	return nil
}

func (d *checked) elements(read func(*checked) error) error {
	if d.next() != '[' {
		return errWrongType
	}
	for d.at++; d.next() != ']'; {
		if err := read(d); err != nil {
			return err
		}
	}
	d.at++
	return nil
}

// each calls read for each element of an array that was put aside, if there was one.
func each(raw jx.Raw, read func(*checked) error) error {
	if raw == nil {
		return nil
	}
	return (&checked{text: raw}).elements(read)
}

// skipString passes the string that starts here, and reports whether it holds an escape.
func (d *checked) skipString() (escaped bool) {
	rest := d.text[d.at+1:]
	if end := bytes.IndexByte(rest, '"'); bytes.IndexByte(rest[:end], '\\') < 0 {
		d.at += end + 2
		return false
	}
	for d.at++; d.text[d.at] != '"'; d.at++ {
		if d.text[d.at] == '\\' {
			d.at++
		}
	}
	d.at++
	return true
}

func (d *checked) str() ([]byte, error) {
	if d.next() != '"' {
		return nil, errWrongType
	}
	start := d.at
	if d.skipString() {
		return jx.DecodeBytes(d.text[start:d.at]).StrBytes()
	}
	return d.text[start+1 : d.at-1], nil
}

// index reads a place in a list.
func (d *checked) index() (n int, err error) {
	for _, c := range d.raw() {
		if c < '0' || c > '9' || n > math.MaxUint16 {
			return 0, errWrongType
		}
		n = 10*n + int(c-'0')
	}
	return n, nil
}

// raw passes a value, and gives its text.
func (d *checked) raw() jx.Raw {
	first, start := d.next(), d.at
	switch first {
	case '"':
		d.skipString()
	case '[', '{':
		d.skipNested()
	default:
		for ; d.at < len(d.text); d.at++ {
			if c := d.text[d.at]; c <= ' ' || c == ',' || c == ']' || c == '}' {
				break
			}
		}
	}
	return d.text[start:d.at]
}

func (d *checked) skipNested() {
	for at, depth := d.at, 0; ; at++ {
		switch d.text[at] {
		case '"':
			d.at = at
			d.skipString()
			at = d.at - 1
		case '[', '{':
			depth++
		case ']', '}':
			if depth--; depth == 0 {
				d.at = at + 1
				return
			}
		}
	}
}
