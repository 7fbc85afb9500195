package pebble

import (
	"slices"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

const secondsInADay = 24 * 60 * 60

// volume is the total of one class of a token's transfers on one UTC day. A page's value is a list of them.
type volume struct {
	day          int64
	token, class uint8
	count        uint64
	sum          chain.Sum
}

// Classes are the kinds of transfer, and this for a payment that is not organic.
const classIdle = 0xff

func (v *volume) code(c *coder) {
	number(c, &v.day)
	number(c, &v.token)
	number(c, &v.class)
	number(c, &v.count)
	c.sum(&v.sum)
}

type volumes []volume

func decodeVolumes(value []byte) (vs volumes) {
	for c := (coder{buf: value, reading: true}); len(c.buf) > 0; {
		vs = append(vs, volume{})
		vs[len(vs)-1].code(&c)
	}
	return vs
}

func (vs volumes) encode() []byte {
	var c coder
	for i := range vs {
		if vs[i].count > 0 {
			vs[i].code(&c)
		}
	}
	return c.buf
}

func (vs volumes) hasAny(tokens *tokenSet) bool {
	return slices.ContainsFunc(vs, func(v volume) bool { return tokens[v.token] })
}

// of finds or adds the total that a transfer belongs to.
func (vs *volumes) of(f *format, t *chain.Transfer) *volume {
	day, token, class := t.Time/secondsInADay, f.tokenID(&t.Token), uint8(t.Kind)
	if t.Kind == chain.Payment && !t.Organic() {
		class = classIdle
	}
	for i := range *vs {
		if v := &(*vs)[i]; v.token == token && v.class == class && v.day == day {
			return v
		}
	}
	*vs = append(*vs, volume{day: day, token: token, class: class})
	return &(*vs)[len(*vs)-1]
}

func (vs *volumes) add(f *format, t *chain.Transfer) {
	v := vs.of(f, t)
	v.count++
	v.sum.Add(&t.Amount)
}

func (vs *volumes) remove(f *format, t *chain.Transfer) {
	v := vs.of(f, t)
	v.count--
	v.sum.Sub(&t.Amount)
}
