package sqlpeer

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Peer searches on one connection, which prepares each statement once.
type Peer struct {
	// Forgets makes each search start without the services that earlier ones found. The scanner remembers them.
	Forgets bool

	conn     *pgx.Conn
	listed   map[address]bool
	services map[address]*service
}

type address [20]byte

func (a address) String() string { return "0x" + hex.EncodeToString(a[:]) }

func parse(text string) (a address, err error) {
	b, err := hex.DecodeString(strings.TrimPrefix(text, "0x"))
	if err != nil || len(b) != len(a) {
		return a, fmt.Errorf("%q is no address", text)
	}
	return address(b), nil
}

func (p *Peer) begin(text string) (address, error) {
	if p.Forgets {
		clear(p.services)
	}
	return parse(text)
}

// transfer is a row as one of its parties sees it.
type transfer struct {
	other address
	// place orders transfers in time. A walk leaves it out.
	place, value int64
}

func usd(value int64) float64 { return float64(value) / 1e6 }

const (
	organic = ` value > 0 and "from" <> "to" `
	newest  = ` order by block_num desc, log_idx desc `
	place   = ` block_num::int8 << 32 | log_idx `
	// Each query takes a frontier, and starts its rows with their address's place in that.
	frontier = ` from unnest($1::bytea[]) with ordinality f(a, n) `

	inflowsSQL = `select n, t.*` + frontier + `, lateral (
		select "from", value::int8,` + place + `from transfer where "to" = a and` + organic + newest + `limit $2) t`
	paymentsSQL = `select n, t.*` + frontier + `, lateral (
		(select "from", value::int8, false from transfer where "to" = a and` + organic + newest + `limit $2) union all
		(select "to", value::int8, true from transfer where "from" = a and` + organic + newest + `limit $2)) t`
	// The listed addresses have far fewer rows than a frontier with a hub, and offset keeps the planner on their side.
	fromListedSQL = `select n, "from", value::int8,` + place + frontier + `join (
		select t.* from listed, lateral (select "from", "to", value, block_num, log_idx from transfer where "from" = address and` + organic + `offset 0) t
		offset 0) t on "to" = a`
	inflowSQL = `select n, (select coalesce(sum(value), 0)::float8 / 1e6 from transfer where "to" = a and` + organic + `)` + frontier

	sentSQL          = `select coalesce(sum(value), 0)::float8 / 1e6 from transfer, lateral (select from listed where address = "to" offset 0) l where "from" = $1 and` + organic
	sentByServiceSQL = `select coalesce(sum(value), 0)::float8 / 1e6 from listed, lateral (
		select "from", value from transfer where "to" = address and` + organic + `offset 0) t where "from" = $1`
)

// servicesSQL stops at the first test that settles it: most addresses have too few rows, and most services show in their newest.
var servicesSQL = `select n` + frontier + `where case
	when not exists (select from transfer where "to" = a and` + organic + `union all select from transfer where "from" = a and` + organic + `offset 499) then false
	when ` + manyCounterparties(300) + ` then true else ` + manyCounterparties(maxFlow) + ` end`

func manyCounterparties(limit int) string {
	return fmt.Sprintf(`exists (select distinct other from (
		(select "from" other, value from transfer where "to" = a and %[1]s limit %[2]d) union all
		(select "to", value from transfer where "from" = a and %[1]s limit %[2]d)) t where value >= 1000000 offset 499)`, organic+newest, limit)
}

// each visits a query's rows in their binary form, which spares the driver's reflection.
func (p *Peer) each(ctx context.Context, sql string, addresses []address, visit func(i int, columns [][]byte), more ...any) error {
	if len(addresses) == 0 {
		return nil
	}
	array := make([][]byte, len(addresses))
	for i := range addresses {
		array[i] = addresses[i][:]
	}
	rows, err := p.conn.Query(ctx, sql, append([]any{pgx.QueryResultFormats{pgx.BinaryFormatCode}, array}, more...)...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		columns := rows.RawValues()
		visit(int(integer(columns[0]))-1, columns[1:])
	}
	return rows.Err()
}

func integer(column []byte) int64 { return int64(binary.BigEndian.Uint64(column)) }

// received gives the rows that a query finds for each address, oldest first.
func (p *Peer) received(ctx context.Context, sql string, addresses []address, more ...any) ([][]transfer, error) {
	found := make([][]transfer, len(addresses))
	err := p.each(ctx, sql, addresses, func(i int, c [][]byte) {
		found[i] = append(found[i], transfer{other: address(c[0]), value: integer(c[1]), place: integer(c[2])})
	}, more...)
	for _, rows := range found {
		slices.SortFunc(rows, func(a, b transfer) int { return int(a.place - b.place) })
	}
	return found, err
}

// classify adds those of the addresses that are services to the known ones.
func (p *Peer) classify(ctx context.Context, addresses []address) error {
	unknown := slices.DeleteFunc(slices.Clone(addresses), func(a address) bool { return p.services[a] != nil })
	return p.each(ctx, servicesSQL, unknown, func(i int, _ [][]byte) { p.services[unknown[i]] = &service{} })
}
