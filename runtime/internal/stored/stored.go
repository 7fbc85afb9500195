// Package stored holds what the formats on disk and in backups have in common.
package stored

import "fmt"

// CheckFormat refuses what a newer release wrote.
func CheckFormat(what string, format, newest int) error {
	if format > newest {
		return fmt.Errorf("%s has format %d, and this release reads up to %d; run the newer release that wrote it", what, format, newest)
	}
	return nil
}
