package config

import "github.com/scanner-operator/scanner-operator/runtime/egress"

// ClickHouse is where an index keeps its ledger in place of its volume.
type ClickHouse struct {
	// URLs are HTTP interfaces of the same server or cluster. The next is tried when one fails.
	URLs     []string `json:"urls"`
	User     string   `json:"user,omitempty"`
	Password string   `json:"password,omitempty"`
	Database string   `json:"database"`
	// Cluster names the shards and replicas. Without it the tables are on one server.
	Cluster string `json:"cluster,omitempty"`
	// Guard is set under a class.
	Guard *egress.Guard `json:"guard,omitempty"`
}
