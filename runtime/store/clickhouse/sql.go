package clickhouse

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// Only the numbers and escaped bytes that this file formats reach SQL, beside the checked names.

// literal escapes every byte.
func literal(b []byte) string {
	const digits = "0123456789abcdef"
	text := append(make([]byte, 0, 4*len(b)+2), '\'')
	for _, c := range b {
		text = append(text, '\\', 'x', digits[c>>4], digits[c&15])
	}
	return string(append(text, '\''))
}

func in[T any](column string, values []T, format func(T) string) string {
	if len(values) == 0 {
		return "0"
	}
	// Only an equality lets a server read the rest of a key in order.
	if len(values) == 1 {
		return column + " = " + format(values[0])
	}
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = format(value)
	}
	return column + " IN (" + strings.Join(texts, ",") + ")"
}

func numberIn(column string, numbers ...uint64) string {
	return in(column, numbers, func(n uint64) string { return strconv.FormatUint(n, 10) })
}

// lookup gives what a map holds for a column's value, or 0.
func lookup(column string, m map[uint64]uint64) string {
	var keys, values []string
	for _, key := range slices.Sorted(maps.Keys(m)) {
		keys, values = append(keys, strconv.FormatUint(key, 10)), append(values, strconv.FormatUint(m[key], 10))
	}
	return fmt.Sprintf("transform(%s, [%s], [%s], toUInt64(0))", column, strings.Join(keys, ","), strings.Join(values, ","))
}

func (s *schema) addressIn(column string, addresses ...chain.Address) string {
	return in(column, addresses, func(a chain.Address) string { return literal(s.short(&a)) })
}

func (s *schema) tokenIn(tokens ...*chain.Token) string {
	return in("token", tokens, func(t *chain.Token) string { return literal(s.short(&t.Address)) })
}

func within(column string, r chain.Range) string {
	return fmt.Sprintf("%[1]s >= %[2]d AND %[1]s <= %[3]d", column, r.From, r.To)
}

// beyond admits the positions after one, in a direction.
func beyond(p *chain.Position, ascending bool) string {
	sign := "<"
	if ascending {
		sign = ">"
	}
	return fmt.Sprintf("(block %[1]s %[2]d OR block = %[2]d AND (idx %[1]s %[3]d OR idx = %[3]d AND tie %[1]s %[4]d))", sign, p.Block, p.Index, p.Tie)
}

func byPosition(ascending bool) string {
	if ascending {
		return " ORDER BY block, idx, tie"
	}
	return " ORDER BY block DESC, idx DESC, tie DESC"
}

// An amount is summed in parts of 32 bits, each in 64, which is exact for fewer than 2^32 rows.
const (
	parts      = 8
	tallyWidth = 8 + 8*parts
)

func part(i int) string {
	if i%2 == 0 {
		return fmt.Sprintf("bitAnd(a%d, 4294967295)", i/2)
	}
	return fmt.Sprintf("bitShiftRight(a%d, 32)", i/2)
}

// tally counts and sums the rows that meet a condition, in columns whose names start alike.
func tally(name, condition string) string {
	columns := []string{fmt.Sprintf("countIf(%s) AS %s_count", condition, name)}
	for i := range parts {
		columns = append(columns, fmt.Sprintf("sumIf(%s, %s) AS %s%d", part(i), condition, name, i))
	}
	return strings.Join(columns, ", ")
}

// largestFirst orders by the exact total of tallies. It carries from part to part.
func largestFirst(names ...string) string {
	order, carry := "", "0"
	for i := range parts {
		terms := []string{carry}
		for _, name := range names {
			terms = append(terms, name+strconv.Itoa(i))
		}
		total := strings.Join(terms, " + ")
		carry = "bitShiftRight(" + total + ", 32)"
		order = ", bitAnd(" + total + ", 4294967295) DESC" + order
	}
	return carry + " DESC" + order
}
