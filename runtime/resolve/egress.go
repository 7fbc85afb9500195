package resolve

import (
	"crypto/x509"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
)

// Egress is how the index reaches the outside. It takes effect through its Pod's environment.
type Egress struct {
	// CA holds PEM certificates.
	CA []byte
	// Proxy is a URL, which may hold a password. NoProxy is in the form of NO_PROXY.
	Proxy, NoProxy string
}

// inCluster are the domains of Services, which a proxy could not resolve.
var inCluster = []string{".svc", ".cluster.local"}

// CAConfigMap names the one ConfigMap whose content IndexEgress reads, or is empty.
func CAConfigMap(spec v1alpha1.ScannerNetworkSetSpec) string {
	return valueOr(valueOr(spec.Egress, v1alpha1.Egress{}).CAConfigMapRef, v1alpha1.LocalRef{}).Name
}

// IndexEgress says how a set's index reaches the outside.
func IndexEgress(spec v1alpha1.ScannerNetworkSetSpec, values Values) (egress Egress, err error) {
	if name := CAConfigMap(spec); name != "" {
		if egress.CA, err = values.certificates(name); err != nil {
			return Egress{}, fmt.Errorf("spec.egress.caConfigMapRef: %w", err)
		}
	}
	if proxy := proxyOf(spec); proxy != nil {
		if egress.Proxy, err = values.read("url", string(proxy.URL), proxy.URLFrom, checkURL); err != nil {
			return Egress{}, fmt.Errorf("spec.egress.proxy.%w", err)
		}
		egress.NoProxy = strings.Join(slices.Concat(inCluster, proxy.NoProxy), ",")
	}
	return egress, nil
}

func proxyOf(spec v1alpha1.ScannerNetworkSetSpec) *v1alpha1.Proxy {
	return valueOr(spec.Egress, v1alpha1.Egress{}).Proxy
}

// certificates joins those of a ConfigMap's keys that hold any.
func (v Values) certificates(name string) ([]byte, error) {
	if v.StandIns {
		return []byte(name), nil
	}
	source, err := v.configMap(name)
	if err != nil {
		return nil, err
	}
	var bundle []byte
	for _, key := range slices.Sorted(maps.Keys(source.Inline)) {
		if x509.NewCertPool().AppendCertsFromPEM(source.Inline[key]) {
			bundle = append(append(bundle, source.Inline[key]...), '\n')
		}
	}
	if bundle == nil {
		// A tool that injects a bundle fills the ConfigMap a moment after its creation.
		return nil, &MissingError{v1alpha1.ReasonKeyNotFound, fmt.Sprintf("a key with a PEM certificate in ConfigMap %q", name)}
	}
	return bundle, nil
}
