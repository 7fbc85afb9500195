package resolve

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/runtime/config"
)

// Values holds, by name, those of a spec's Secrets and ConfigMaps that exist.
type Values struct {
	Secrets    map[string]map[string][]byte
	ConfigMaps map[string]ConfigMap
	// StandIns makes up the value of every Secret's key, and the CA, for a preview that must not depend on one.
	StandIns bool
}

// ConfigMap is how the index gets at a ConfigMap: mounted at Dir, or with its keys Inline.
type ConfigMap struct {
	Dir    string
	Inline map[string][]byte
}

// MergeData joins the two forms of a Secret's or a ConfigMap's data.
func MergeData(binary map[string][]byte, text map[string]string) map[string][]byte {
	merged := make(map[string][]byte, len(binary)+len(text))
	maps.Copy(merged, binary)
	for key, value := range text {
		merged[key] = []byte(value)
	}
	return merged
}

// MissingError is a reference to something that may yet be created.
type MissingError struct {
	// Reason is the condition's reason.
	Reason string
	what   string
}

func (e *MissingError) Error() string { return e.what + " does not exist; create it" }

// SecretNames lists the Secrets that Index and IndexEgress read.
func SecretNames(spec v1alpha1.ScannerNetworkSetSpec) []string {
	names := bucketSecretNames(spec)
	for _, n := range spec.Networks {
		for _, e := range n.RPC {
			if e.URLFrom != nil {
				names = append(names, e.URLFrom.Name)
			}
			for _, h := range e.Headers {
				if h.ValueFrom != nil {
					names = append(names, h.ValueFrom.Name)
				}
			}
		}
	}
	if c := ClickHouseOf(spec); c != nil {
		names = append(names, c.SecretRef.Name)
	}
	if proxy := proxyOf(spec); proxy != nil && proxy.URLFrom != nil {
		names = append(names, proxy.URLFrom.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ListConfigMap is a ConfigMap that holds a list.
type ListConfigMap struct {
	// List is the spec's field that refers to it.
	List string
	Name string
}

// ListConfigMaps gives the ConfigMaps that Index needs.
func ListConfigMaps(spec v1alpha1.ScannerNetworkSetSpec) []ListConfigMap {
	var all []ListConfigMap
	if s := spec.Sanctions; s != nil && s.ConfigMapRef != nil {
		all = append(all, ListConfigMap{"sanctions", s.ConfigMapRef.Name})
	}
	if l := spec.Labels; l != nil && l.ConfigMapRef != nil {
		all = append(all, ListConfigMap{"labels", l.ConfigMapRef.Name})
	}
	return all
}

// ConfigMapNames gives their names, and that of the CA's.
func ConfigMapNames(spec v1alpha1.ScannerNetworkSetSpec) []string {
	var names []string
	for _, c := range ListConfigMaps(spec) {
		names = append(names, c.Name)
	}
	if ca := CAConfigMap(spec); ca != "" {
		names = append(names, ca)
	}
	return names
}

func (v Values) configMap(name string) (ConfigMap, error) {
	source, ok := v.ConfigMaps[name]
	if !ok {
		return ConfigMap{}, &MissingError{v1alpha1.ReasonConfigMapNotFound, fmt.Sprintf("ConfigMap %q", name)}
	}
	return source, nil
}

func (v Values) endpoint(e v1alpha1.Endpoint) (config.Endpoint, error) {
	address, err := v.read("url", string(e.URL), e.URLFrom, checkURL)
	if err != nil {
		return config.Endpoint{}, err
	}
	endpoint := config.Endpoint{URL: address, RequestsPerSecond: int(e.RequestsPerSecond)}
	if len(e.Headers) > 0 {
		endpoint.Headers = map[string]string{}
	}
	for i, h := range e.Headers {
		if endpoint.Headers[h.Name], err = v.read("value", h.Value, h.ValueFrom, checkHeader); err != nil {
			return config.Endpoint{}, fmt.Errorf("headers[%d].%w", i, err)
		}
	}
	return endpoint, nil
}

// read gives the checked value of a field that is written in place, or in a Secret under the field's From twin.
func (v Values) read(field, value string, from *v1alpha1.SecretKeyRef, check func(string) error) (_ string, err error) {
	parse := trimmed(check)
	if from != nil {
		field += "From"
		value, err = fromSecret(v, *from, parse)
	} else {
		value, err = parse([]byte(value))
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", field, err)
	}
	return value, nil
}

func trimmed(check func(string) error) func([]byte) (string, error) {
	return func(raw []byte) (string, error) {
		text := strings.TrimSpace(string(raw))
		return text, check(text)
	}
}

// fromSecret parses one key of a Secret. parse must not quote its input.
func fromSecret[T any](v Values, from v1alpha1.SecretKeyRef, parse func([]byte) (T, error)) (value T, err error) {
	if v.StandIns {
		// It passes for a URL, a header and a service key.
		return parse([]byte("https://stand-in.invalid/" + from.Name + "/" + from.Key))
	}
	data, ok := v.Secrets[from.Name]
	if !ok {
		return value, &MissingError{v1alpha1.ReasonSecretNotFound, fmt.Sprintf("Secret %q", from.Name)}
	}
	key := fmt.Sprintf("key %q of Secret %q", from.Key, from.Name)
	raw, ok := data[from.Key]
	if !ok {
		return value, &MissingError{v1alpha1.ReasonKeyNotFound, key}
	}
	if value, err = parse(raw); err != nil {
		return value, fmt.Errorf("%s: %w", key, err)
	}
	return value, nil
}

func checkURL(text string) error {
	// The parser's own error would quote the URL.
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return errors.New("must be an http or https URL")
	}
	return nil
}

func checkHeader(text string) error {
	if text == "" || strings.ContainsFunc(text, unicode.IsControl) {
		return errors.New("must be one line of text")
	}
	return nil
}
