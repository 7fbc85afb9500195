//go:build e2e

// Package e2e tests the chart and both images in real Pods. Run it with `make e2e`.
package e2e
