package resolve

import (
	"cmp"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
)

const defaultMonitoringNamespace = "monitoring"

// ServesTLS reports whether an exposed host is served over HTTPS.
func ServesTLS(expose v1alpha1.Expose) bool { return valueOr(expose.TLS, true) }

// ExposedURL is where the instance's route leads to it, or empty if it has none.
func ExposedURL(spec v1alpha1.ScannerInstanceSpec) string {
	switch {
	case spec.Expose == nil:
		return ""
	case ServesTLS(*spec.Expose):
		return "https://" + string(spec.Expose.Host)
	default:
		return "http://" + string(spec.Expose.Host)
	}
}

// Isolated reports whether a set's index gets a NetworkPolicy.
func Isolated(spec v1alpha1.ScannerNetworkSetSpec) bool { return valueOr(spec.NetworkPolicy, true) }

// MonitoringNamespace is where the metrics are scraped from.
func MonitoringNamespace(spec v1alpha1.Monitoring) string {
	return cmp.Or(string(spec.Namespace), defaultMonitoringNamespace)
}
