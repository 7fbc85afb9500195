// Package clickhouse_test runs an index on a cluster of ClickHouse servers that fail, beside one on Pebble.
package clickhouse_test
