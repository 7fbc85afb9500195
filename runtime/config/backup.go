package config

import (
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/egress"
)

// Bucket is a place in S3-compatible storage.
type Bucket struct {
	// URL is the endpoint, with the bucket and an optional prefix as its path.
	URL       string `json:"url"`
	Region    string `json:"region,omitempty"`
	AccessKey string `json:"accessKey"`
	SecretKey string `json:"secretKey"`
	// Guard is set under a class.
	Guard *egress.Guard `json:"guard,omitempty"`
}

// Backup schedules copies of the volume.
type Backup struct {
	Bucket
	Every time.Duration `json:"every"`
	Keep  int           `json:"keep"`
}

// Restore fills an empty volume.
type Restore struct {
	Bucket
	// ID is empty for the newest backup.
	ID string `json:"id,omitempty"`
}
