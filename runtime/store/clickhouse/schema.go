package clickhouse

import (
	"context"
	"fmt"
	"math/bits"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
)

const formatVersion = 1

// table is one of a network's tables of events. docs/storage.md describes them.
type table int

const (
	transfers table = iota
	sides
	lookups
	records
	tables
)

// In a definition, @ is the type of an address and # that of a transaction id.
const (
	headColumns  = "mark UInt64, batch UInt64, shard UInt8, block UInt64, "
	headWidth    = 25
	eventColumns = "idx UInt32, tie UInt64, time Int64, fork UInt64, tx #, token @, a0 UInt64, a1 UInt64, a2 UInt64, a3 UInt64, "
)

var definitions = [tables]struct{ name, columns, order string }{
	transfers: {"transfers", eventColumns + "payer @, recipient @, kind UInt8, moves UInt8", "block, idx, tie"},
	sides:     {"sides", eventColumns + "address @, other @, kind UInt8, moves UInt8, paid UInt8", "address, paid, block"},
	lookups:   {"lookups", "kind UInt8, value UInt64", "kind, value"},
	records: {"records", eventColumns + "party @, other @, account @, code UInt8, action UInt8, required UInt8, number UInt64, " +
		"kind UInt8, owner @, slot @", "kind, owner, block"},
}

// The kinds of lookup.
const (
	byTx = iota
	byTime
)

// The kinds of record. An approval is stored twice, to be found by block and by owner.
const (
	actRecord = iota
	stepRecord
	approvalRecord
	ownedRecord
)

var plainName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,127}$`)

// schema names and shapes one network's tables.
type schema struct {
	database, cluster, prefix string
	addressSize, txSize       int
}

func newSchema(c config.ClickHouse, network *chain.Network) (*schema, error) {
	if !plainName.MatchString(c.Database) || c.Cluster != "" && !plainName.MatchString(c.Cluster) {
		return nil, fmt.Errorf("the names of ClickHouse's database and cluster must match %s", plainName)
	}
	return &schema{
		database: c.Database, cluster: c.Cluster, prefix: "chain" + strings.Replace(strconv.FormatInt(network.ID, 10), "-", "_", 1) + "_",
		addressSize: network.Family.AddressSize(), txSize: network.Family.TxSize(),
	}, nil
}

// partitionBits makes a partition the largest power of two of blocks that takes at most 32 days.
func partitionBits(network *chain.Network) int {
	return bits.Len64(uint64(32*24*time.Hour/max(network.BlockTime, time.Millisecond))) - 1
}

func (s *schema) quoted(name string) string { return "`" + s.database + "`.`" + s.prefix + name + "`" }

// name is the table that has all shards' rows.
func (s *schema) name(t table) string { return s.quoted(definitions[t].name) }

// local is the table that has one server's rows.
func (s *schema) local(t table) string {
	if s.cluster == "" {
		return s.name(t)
	}
	return s.quoted(definitions[t].name + "_local")
}

func (s *schema) onCluster() string {
	if s.cluster == "" {
		return ""
	}
	return " ON CLUSTER `" + s.cluster + "`"
}

// creation gives the statements that make a table. The engine's arguments start with a comma.
func (s *schema) creation(name, columns, engine, arguments, layout, shard string) []string {
	columns = strings.NewReplacer("@", fmt.Sprintf("FixedString(%d)", s.addressSize), "#", fmt.Sprintf("FixedString(%d)", s.txSize)).Replace(columns)
	create := func(name, engine string) string {
		return fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s%s (%s) ENGINE = %s", s.quoted(name), s.onCluster(), columns, engine)
	}
	if s.cluster == "" {
		return []string{create(name, fmt.Sprintf("%s(%s) %s", engine, strings.TrimPrefix(arguments, ", "), layout))}
	}
	return []string{
		create(name+"_local", fmt.Sprintf("Replicated%s('/clickhouse/tables/{shard}/%s/%s', '{replica}'%s) %s", engine, s.database, s.prefix+name, arguments, layout)),
		create(name, fmt.Sprintf("Distributed('%s', '%s', '%s_local', %s)", s.cluster, s.database, s.prefix+name, shard)),
	}
}

// create makes what is missing, and the watermark's table last.
func (l *ledger) create(ctx context.Context) error {
	statements := []string{"CREATE DATABASE IF NOT EXISTS `" + l.database + "`" + l.onCluster()}
	for _, d := range definitions {
		layout := fmt.Sprintf("PARTITION BY intDiv(block, %d) ORDER BY (mark, %s) SETTINGS index_granularity = 1024", 1<<partitionBits(l.network), d.order)
		statements = append(statements, l.creation(d.name, headColumns+d.columns, "MergeTree", "", layout, "shard")...)
	}
	statements = append(statements, l.creation("watermark", "shard UInt8, version UInt64, body String, written DateTime DEFAULT now()",
		"ReplacingMergeTree", ", version", "ORDER BY shard SETTINGS old_parts_lifetime = 60", "shard")...)
	for _, sql := range statements {
		if err := l.client.execute(ctx, sql); err != nil {
			return err
		}
	}
	return nil
}
