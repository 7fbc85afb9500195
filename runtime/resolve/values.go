package resolve

import (
	"errors"
	"fmt"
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
}

// ConfigMap is how the index gets at a ConfigMap: mounted at Dir, or with its keys Inline.
type ConfigMap struct {
	Dir    string
	Inline map[string][]byte
}

// MissingError is a reference to something that may yet be created.
type MissingError struct {
	// Reason is the condition's reason.
	Reason string
	what   string
}

func (e *MissingError) Error() string { return e.what + " does not exist; create it" }

// SecretNames lists the Secrets that Index reads.
func SecretNames(spec v1alpha1.ScannerNetworkSetSpec) []string {
	var names []string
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

// ConfigMapNames gives their names alone.
func ConfigMapNames(spec v1alpha1.ScannerNetworkSetSpec) []string {
	var names []string
	for _, c := range ListConfigMaps(spec) {
		names = append(names, c.Name)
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
func (v Values) read(field, value string, from *v1alpha1.SecretKeyRef, check func(string) error) (string, error) {
	if from != nil {
		field += "From"
		data, ok := v.Secrets[from.Name]
		if !ok {
			return "", fmt.Errorf("%s: %w", field, &MissingError{v1alpha1.ReasonSecretNotFound, fmt.Sprintf("Secret %q", from.Name)})
		}
		key := fmt.Sprintf("key %q of Secret %q", from.Key, from.Name)
		raw, ok := data[from.Key]
		if !ok {
			return "", fmt.Errorf("%s: %w", field, &MissingError{v1alpha1.ReasonKeyNotFound, key})
		}
		field, value = field+": "+key, string(raw)
	}
	value = strings.TrimSpace(value)
	if err := check(value); err != nil {
		return "", fmt.Errorf("%s: %w", field, err)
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
