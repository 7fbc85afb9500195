package watch

import (
	"fmt"
	"strconv"
	"time"
)

// The keys of the tenant store. A tenant's name holds no space, and numbers are padded so that they sort.
const (
	prefixRule     = "rule "     // tenant, id → Rule
	prefixAlert    = "alert "    // tenant, sequence → Alert
	prefixSequence = "sequence " // tenant → its last alert's
	prefixDelivery = "delivery " // lane, due time, alert id → delivery
	prefixOpen     = "open "     // chain id, event id → a pending alert that may have to be retracted
	prefixMark     = "mark "     // chain id → the last block whose final alerts are stored
	prefixOwner    = "owner "    // tenant → owner
	prefixArrival  = "arrival "  // tenant → arrival
	prefixArrived  = "arrived "  // tenant, part, id → true, during an import
)

func rulesOf(tenant string) string  { return prefixRule + tenant + " " }
func alertsOf(tenant string) string { return prefixAlert + tenant + " " }

func arrivedAt(tenant string) string            { return prefixArrived + tenant + " " }
func arrivedKey(tenant, part, id string) string { return arrivedAt(tenant) + part + " " + id }

func sequenceKey(tenant string) string { return prefixSequence + tenant }

func alertKey(tenant string, sequence uint64) string {
	return fmt.Sprintf("%s%020d", alertsOf(tenant), sequence)
}

func deliveriesOf(lane string) string { return prefixDelivery + lane + " " }

func deliveryKey(lane string, due time.Time, alertID string) string {
	return fmt.Sprintf("%s%020d %s", deliveriesOf(lane), due.UnixMicro(), alertID)
}

func openOn(chainID int64) string  { return prefixOpen + strconv.FormatInt(chainID, 10) + " " }
func markKey(chainID int64) string { return prefixMark + strconv.FormatInt(chainID, 10) }
