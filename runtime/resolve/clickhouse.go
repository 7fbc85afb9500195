package resolve

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/runtime/config"
)

const (
	defaultReaders    = 2
	maxClickHouseURLs = 64
)

// ClickHouseOf is nil for a set whose ledger is on its volume.
func ClickHouseOf(spec v1alpha1.ScannerNetworkSetSpec) *v1alpha1.ClickHouse {
	return valueOr(spec.Storage, v1alpha1.Storage{}).ClickHouse
}

// Readers is the number of a set's readers.
func Readers(spec v1alpha1.ScannerNetworkSetSpec) int32 {
	if c := ClickHouseOf(spec); c != nil {
		return valueOr(c.Readers, defaultReaders)
	}
	return 0
}

// lowerReaders is lower for the readers. It leaves the given storage as it is.
func lowerReaders(storage *v1alpha1.Storage, ceiling int32) (_ *v1alpha1.Storage, lowered []string) {
	if ceiling == 0 || Readers(v1alpha1.ScannerNetworkSetSpec{Storage: storage}) <= ceiling {
		return storage, nil
	}
	if storage.ClickHouse.Readers != nil {
		lowered = []string{fmt.Sprintf("spec.storage.clickhouse.readers is served at %d", ceiling)}
	}
	storage = storage.DeepCopy()
	storage.ClickHouse.Readers = &ceiling
	return storage, lowered
}

func (v Values) clickHouse(spec v1alpha1.ClickHouse) (_ *config.ClickHouse, err error) {
	key := func(name string) v1alpha1.SecretKeyRef {
		return v1alpha1.SecretKeyRef{LocalRef: spec.SecretRef, Key: name}
	}
	optional := func(name string) (string, error) {
		if strings.TrimSpace(string(v.Secrets[spec.SecretRef.Name][name])) == "" {
			return "", nil
		}
		return fromSecret(v, key(name), trimmed(checkHeader))
	}
	c := &config.ClickHouse{Database: string(spec.Database), Cluster: string(spec.Cluster)}
	if c.URLs, err = fromSecret(v, key("url"), clickHouseURLs); err != nil {
		return nil, err
	}
	if c.User, err = optional("username"); err != nil {
		return nil, err
	}
	c.Password, err = optional("password")
	return c, err
}

func clickHouseURLs(raw []byte) ([]string, error) {
	urls := strings.FieldsFunc(string(raw), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	if len(urls) == 0 || len(urls) > maxClickHouseURLs {
		return nil, fmt.Errorf("must hold from 1 to %d URLs", maxClickHouseURLs)
	}
	// This comes first, since a comma in a password would split its URL.
	if strings.ContainsAny(string(raw), "@?#") {
		return nil, errors.New("must hold no credentials, query or fragment; use the keys username and password")
	}
	for i, text := range urls {
		if u, _ := url.Parse(text); checkURL(text) != nil || u.Port() == "9000" || u.Port() == "9440" {
			return nil, fmt.Errorf("URL %d must be the http or https URL of ClickHouse's HTTP interface, usually on port 8123 or 8443; "+
				"the native protocol, on 9000 or 9440, is not supported", i+1)
		}
	}
	return urls, nil
}
