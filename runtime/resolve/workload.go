package resolve

import (
	"cmp"
	"math"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
)

// Workload is how one of the two processes runs in a cluster.
type Workload struct {
	Image       string
	Replicas    int32
	Resources   v1alpha1.Resources
	Scheduling  v1alpha1.Scheduling
	PullSecrets []v1alpha1.LocalRef
	// Egress comes from IndexEgress, and is empty for a front.
	Egress Egress
}

// FrontWorkload says how an instance's front runs.
func FrontWorkload(spec v1alpha1.ScannerInstanceSpec, defaultImage string) Workload {
	return Workload{
		Image:       cmp.Or(string(spec.Image), defaultImage),
		Replicas:    cmp.Or(spec.Replicas, 1),
		Resources:   valueOr(spec.Resources, requests("10m", "32Mi")),
		Scheduling:  valueOr(spec.Scheduling, v1alpha1.Scheduling{}),
		PullSecrets: spec.ImagePullSecrets,
	}
}

// IndexWorkload says how a set's index runs. Its store has one writer.
func IndexWorkload(spec v1alpha1.ScannerNetworkSetSpec, defaultImage string) Workload {
	return Workload{
		Image:       cmp.Or(string(spec.Image), defaultImage),
		Replicas:    1,
		Resources:   valueOr(spec.Resources, requests("100m", "256Mi")),
		Scheduling:  valueOr(spec.Scheduling, v1alpha1.Scheduling{}),
		PullSecrets: spec.ImagePullSecrets,
	}
}

func requests(cpu, memory string) v1alpha1.Resources {
	return v1alpha1.Resources{Requests: v1alpha1.Amounts{CPU: new(resource.MustParse(cpu)), Memory: new(resource.MustParse(memory))}}
}

// Volume is what the index claims.
type Volume struct {
	Size resource.Quantity
	// ClassName is empty for the cluster's default.
	ClassName string
	// Owned makes the claim go with its set.
	Owned bool
}

// The assumptions behind the default size, which docs/resources.md repeats.
const (
	gibibyte         = 1 << 30
	bytesPerTransfer = 200
	// headroom covers compaction and busier days.
	headroom = 2
	// baseBytes covers what does not grow with history: lists, freezes, approvals and the tenant store.
	baseBytes = 5 * gibibyte
	// onDemandBytes covers the Solana addresses that are asked about.
	onDemandBytes = 2 * gibibyte
	// longestSized stands in for a history with no limit. Today's rates say little about a longer one.
	longestSized        = 365 * day
	otherDailyTransfers = 1_000_000
)

var dailyTransfers = map[string]float64{
	"ethereum":  2_000_000,
	"optimism":  500_000,
	"bnb-chain": 8_000_000,
	"base":      6_000_000,
	"arbitrum":  2_000_000,
	"tron":      3_000_000,
	"solana":    15_000_000,
}

// IndexVolume says what a set's index claims.
func IndexVolume(spec v1alpha1.ScannerNetworkSetSpec) Volume {
	storage := valueOr(spec.Storage, v1alpha1.Storage{})
	size, err := resource.ParseQuantity(storage.Size)
	if err != nil { // the CRD's pattern leaves only the empty string unreadable
		size = defaultSize(spec)
	}
	return Volume{Size: size, ClassName: storage.ClassName, Owned: storage.WhenDeleted == "Delete"}
}

func defaultSize(spec v1alpha1.ScannerNetworkSetSpec) resource.Quantity {
	if ClickHouseOf(spec) != nil {
		return *resource.NewQuantity(baseBytes, resource.BinarySI)
	}
	bytes := float64(baseBytes)
	for _, n := range spec.Networks {
		if n.Name == "solana" && !valueOr(n.EveryBlock, false) {
			bytes += onDemandBytes
			continue
		}
		days := min(cmp.Or(history(n), longestSized), longestSized).Hours() / day.Hours()
		bytes += days * cmp.Or(dailyTransfers[n.Name], otherDailyTransfers) * bytesPerTransfer * headroom
	}
	return *resource.NewQuantity(int64(math.Ceil(bytes/gibibyte))*gibibyte, resource.BinarySI)
}
