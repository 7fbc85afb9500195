# Each target installs the tools that it needs. docs/development.md lists the settings.

export SCANNER_WORK ?= /var/tmp/scanner-operator
export SCANNER_TOOLS ?= $(SCANNER_WORK)/tools
# The images are static. One setting for every target also lets them share one build cache.
export CGO_ENABLED := 0
# Cached findings hold absolute paths, so a cache shared between clones reports on the wrong files.
export GOLANGCI_LINT_CACHE ?= $(CURDIR)/.cache/golangci-lint

TOOLS := $(SCANNER_TOOLS)/bin
SCRIPTS := .ci/run hack/native-cluster $(wildcard hack/*.sh hack/demo/*.sh)
PACKAGES ?= ./...

.PHONY: help build images generate check-generated lint test test-geth test-clickhouse conformance e2e demo demo-down bench bench-fleet bench-flood bench-idle

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "%-16s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build bin/operator, bin/scanner and bin/kubectl-scanner
	hack/build.sh binaries operator scanner kubectl-scanner

images: ## Build both images for amd64 and arm64 into dist/images, with no Docker daemon
	hack/build.sh release-images operator scanner

generate: ## Regenerate the CRDs, RBAC and API code
	hack/generate.sh

check-generated: ## Fail if a generated file is out of date
	hack/check-generated.sh

lint: ## Lint the Go code, the scripts, the chart and its alert rules
	hack/tools.sh golangci-lint shellcheck helm promtool
	PATH="$(TOOLS):$$PATH" shellcheck --external-sources --source-path SCRIPTDIR $(SCRIPTS)
	$(TOOLS)/helm lint --strict charts/scanner-operator
	PATH="$(TOOLS):$$PATH" promtool check rules charts/scanner-operator/files/alerts.yaml
	PATH="$(TOOLS):$$PATH" promtool test rules test/chart/testdata/alerts_test.yaml
	go vet -tags e2e $(PACKAGES)
	$(TOOLS)/golangci-lint run --allow-serial-runners $(PACKAGES)

# Vetting is lint's job; here it would analyse every dependency once more.
test: ## Run the unit and envtest suites
	hack/tools.sh kube-apiserver etcd helm kubectl
	KUBEBUILDER_ASSETS=$(TOOLS) go test -vet=off $(TESTFLAGS) $(PACKAGES)

test-geth: ## Lint and run the tests against a real go-ethereum node
	hack/tools.sh golangci-lint
	cd test/geth && $(TOOLS)/golangci-lint run --allow-serial-runners && go test -vet=off $(TESTFLAGS) .

test-clickhouse: ## Test the ledger on two ClickHouse engines, and on a cluster that loses a server
	hack/clickhouse.sh test $(TESTFLAGS)

conformance: ## Run the official MCP scenarios, the JavaScript clients and the OpenAPI linter
	hack/conformance.sh

e2e: ## Test the chart and both images in real Pods
	hack/e2e.sh $(if $(RUN),-test.run '$(RUN)')

demo: ## Start a scanner on a simulated chain, and call it through each protocol
	hack/demo/demo.sh up

demo-down: ## Remove the demo
	hack/demo/demo.sh down

bench: ## Print the table of speed targets; SHOVEL=/path/to/shovel and ENVIO=1 (needs root) add the indexers
	hack/build.sh binaries scanner
	hack/tools.sh postgres $(if $(ENVIO),envio)
	go build -o bin/bench ./test/bench
	PATH="$(TOOLS):$$PATH" $(if $(ENVIO),unshare --net sh -c 'ip link set lo up && exec "$$@"' -) bin/bench -scanner $(CURDIR)/bin/scanner -clickhouse $(CURDIR)/hack/clickhouse.sh \
		-postgres "$$(dirname "$$(realpath $(TOOLS)/postgres)")" $(if $(SHOVEL),-shovel $(abspath $(SHOVEL))) $(if $(ENVIO),-envio $(TOOLS)/envio) $(BENCHFLAGS)

bench-fleet: ## Measure the operator with 500 and 5,000 instances on a real API server; SIZES picks others
	hack/bench-fleet.sh $(BENCHFLAGS)

bench-flood: ## Measure one tenant's latency while another floods their index
	hack/build.sh binaries scanner
	go run ./test/bench/flood -scanner $(CURDIR)/bin/scanner $(BENCHFLAGS)

bench-idle: ## Measure the memory of idle fronts
	hack/build.sh binaries scanner
	go run ./test/bench/idle -scanner $(CURDIR)/bin/scanner $(BENCHFLAGS)
