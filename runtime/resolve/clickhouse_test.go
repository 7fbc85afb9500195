package resolve_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

// The addresses in this file are only judged. None is dialled.

func onClickHouse(readers *int32) v1alpha1.ScannerNetworkSetSpec {
	return v1alpha1.ScannerNetworkSetSpec{
		Networks: []v1alpha1.Network{{Name: "ethereum", RPC: []v1alpha1.Endpoint{{URL: "https://rpc.example"}}}},
		Storage:  &v1alpha1.Storage{ClickHouse: &v1alpha1.ClickHouse{SecretRef: v1alpha1.LocalRef{Name: "ch"}, Database: "db", Cluster: "main", Readers: readers}},
	}
}

func withSecret(keys map[string]string) (config.Index, error) {
	return resolve.Index(onClickHouse(nil), resolve.Values{Secrets: map[string]map[string][]byte{"ch": resolve.MergeData(nil, keys)}})
}

func TestClickHouseSecret(t *testing.T) {
	index, err := withSecret(map[string]string{"url": "http://a:8123, https://b/ch\nhttp://c\n", "username": "u\n", "password": "p, @?\n"})
	want := &config.ClickHouse{URLs: []string{"http://a:8123", "https://b/ch", "http://c"}, User: "u", Password: "p, @?", Database: "db", Cluster: "main"}
	if err != nil || !reflect.DeepEqual(index.ClickHouse, want) {
		t.Errorf("got %+v, %v", index.ClickHouse, err)
	}
	if index, err := withSecret(map[string]string{"url": "http://a", "password": ""}); err != nil || index.ClickHouse.User+index.ClickHouse.Password != "" {
		t.Errorf("with no credentials: %+v, %v", index.ClickHouse, err)
	}

	for _, bad := range []struct{ key, value, says string }{
		{"url", " ,\n", "from 1 to 64"},
		{"url", strings.Repeat("http://hidden ", 65), "from 1 to 64"},
		{"url", "http://a tcp://hidden", "URL 2 must be"},
		{"url", "clickhouse://hidden:9000/db", "native protocol"},
		{"url", "http://hidden:9000", "native protocol"},
		{"url", "hidden:8123", "http or https"},
		{"url", "http://u:hidden,hidden@a", "keys username and password"},
		{"url", "http://a/?password=hidden", "keys username and password"},
		{"password", "hidden\nhidden", "one line"},
	} {
		keys := map[string]string{"url": "http://a"}
		keys[bad.key] = bad.value
		_, err := withSecret(keys)
		if err == nil || !strings.HasPrefix(err.Error(), `spec.storage.clickhouse.secretRef: key "`+bad.key) ||
			!strings.Contains(err.Error(), bad.says) || strings.Contains(err.Error(), "hidden") {
			t.Errorf("%s %q: %v", bad.key, bad.value, err)
		}
	}
}

func FuzzClickHouseURLs(f *testing.F) {
	for _, seed := range []string{"http://a:8123, https://b", "tcp://u:p@a:9000", "http://[::1]:8123/%zz"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		index, err := withSecret(map[string]string{"url": text})
		if err != nil {
			return
		}
		again, err := withSecret(map[string]string{"url": strings.Join(index.ClickHouse.URLs, ",")})
		if err != nil || !reflect.DeepEqual(again, index) {
			t.Errorf("%q gave %q, which gives %+v, %v", text, index.ClickHouse.URLs, again.ClickHouse, err)
		}
	})
}

func TestAClassGuardsClickHouse(t *testing.T) {
	class := &v1alpha1.ScannerClass{Spec: v1alpha1.ScannerClassSpec{Egress: &v1alpha1.ClassEgress{AllowedCIDRs: []v1alpha1.CIDR{"10.1.0.0/16"}}}}
	for urls, allowed := range map[string]bool{"http://10.1.0.1 http://ch.example": true, "http://10.1.0.1 http://10.2.0.1": false} {
		index, err := withSecret(map[string]string{"url": urls})
		if err != nil {
			t.Fatal(err)
		}
		err = resolve.Confine(&index, class)
		if _, refused := errors.AsType[*resolve.ForbiddenError](err); refused == allowed || index.ClickHouse.Guard == nil || refused && strings.Contains(err.Error(), "10.2") {
			t.Errorf("%s: %v, with the guard %v", urls, err, index.ClickHouse.Guard)
		}
	}
}

func TestReadersUnderACeiling(t *testing.T) {
	for _, c := range []struct {
		given         *int32
		ceiling, want int32
		named         int
	}{{nil, 0, 2, 0}, {nil, 1, 1, 0}, {new(int32(0)), 1, 0, 0}, {new(int32(3)), 3, 3, 0}, {new(int32(9)), 3, 3, 1}} {
		class := &v1alpha1.ScannerClass{Spec: v1alpha1.ScannerClassSpec{Limits: &v1alpha1.ClassLimits{Replicas: c.ceiling}}}
		given := onClickHouse(c.given)
		set, ofSet, errSet := resolve.SetIn(class, given)
		instance, ofInstance, err := resolve.InstanceIn(class, &v1alpha1.ScannerInstance{Spec: v1alpha1.ScannerInstanceSpec{Networks: given.Networks, Storage: given.Storage}})
		if err := errors.Join(err, errSet); err != nil || resolve.Readers(set) != c.want || resolve.Readers(resolve.PrivateSet(instance)) != c.want ||
			len(ofSet) != c.named || len(ofInstance) != c.named || given.Storage.ClickHouse.Readers != c.given {
			t.Errorf("%+v: %d readers, %q, %q, %v", c, resolve.Readers(set), ofSet, ofInstance, err)
		}
	}
}
