package chart_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"sigs.k8s.io/yaml"

	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

var (
	// Every metric's name has an underscore, and a function's is followed by a bracket.
	word      = regexp.MustCompile(`\$?\w*_\w+\(?`)
	labelList = regexp.MustCompile(`(\w+)=~?"|by \(([\w, ]+)\)`)
	// targetLabels come from Prometheus, and not from the process.
	targetLabels = []string{"namespace", "job", "pod", "container", "__name__"}
)

// checkMetrics holds each query to what an index, a front and an operator really serve.
func checkMetrics(t *testing.T, operatorURL string) {
	r := rig.Synced(t, rig.Options{Networks: []*rig.Network{rig.NewNetwork("base", "USDC")}, Index: func(c *config.Index) {
		c.Backup = &config.Backup{Bucket: forgetfulBucket(t), Every: time.Hour, Keep: 1}
	}})
	rig.Eventually(t, "the first backup", func() bool { return r.Running.Status().Backup.ID != "" })
	registry := prometheus.NewRegistry()
	registry.MustRegister(r.Running.Collector(), r.Meter)
	server := httptest.NewServer(promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	defer server.Close()
	served := string(r.Do(http.MethodGet, server.URL, nil).Body) + string(r.Do(http.MethodGet, operatorURL, nil).Body)

	for _, query := range queries(t) {
		var series strings.Builder
		for _, name := range word.FindAllString(query, -1) {
			if name[0] == '$' || strings.HasSuffix(name, "(") || name == "__name__" {
				continue
			}
			found := regexp.MustCompile(`(?m)^` + name + `[{ ].*`).FindString(served)
			if series.WriteString(found); found == "" {
				t.Errorf("nothing serves %s, of %s", name, query)
			}
		}
		for _, match := range labelList.FindAllStringSubmatch(query, -1) {
			for label := range strings.SplitSeq(match[1]+match[2], ", ") {
				if !slices.Contains(targetLabels, label) && !strings.Contains(series.String(), label+`="`) {
					t.Errorf("no metric of %s has the label %s", query, label)
				}
			}
		}
	}

	manual := read(t, "../../docs/monitoring.md")
	for _, match := range regexp.MustCompile(`(?m)^# TYPE scanner_(\w+)`).FindAllStringSubmatch(served, -1) {
		if !strings.Contains(manual, "`"+match[1]+"`") {
			t.Errorf("docs/monitoring.md lacks %s", match[1])
		}
	}
}

func queries(t *testing.T) (all []string) {
	t.Helper()
	type expressions []struct{ Expr string }
	var files struct {
		Groups     []struct{ Rules expressions }
		Panels     []struct{ Targets expressions }
		Templating struct{ List []struct{ Query string } }
	}
	must(t, yaml.Unmarshal([]byte(read(t, chart+"/files/alerts.yaml")), &files))
	must(t, json.Unmarshal([]byte(read(t, chart+"/files/dashboard.json")), &files))
	if len(files.Groups) == 0 || len(files.Panels) == 0 {
		t.Fatal("found no rules, or no panels")
	}
	var found expressions
	for _, group := range files.Groups {
		found = append(found, group.Rules...)
	}
	for _, panel := range files.Panels {
		found = append(found, panel.Targets...)
	}
	for _, e := range found {
		all = append(all, e.Expr)
	}
	for _, variable := range files.Templating.List {
		all = append(all, variable.Query)
	}
	return all
}

// forgetfulBucket takes every object and lists none, which is enough for a backup to succeed.
func forgetfulBucket(t *testing.T) config.Bucket {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if r.Method == http.MethodGet {
			_, _ = io.WriteString(w, "<ListBucketResult/>")
		}
	}))
	t.Cleanup(server.Close)
	return config.Bucket{URL: server.URL + "/backups", Region: "test", AccessKey: "access", SecretKey: "secret"}
}
