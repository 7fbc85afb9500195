// Package crd embeds the generated CRDs, so that `scanner serve` applies the API server's own rules.
package crd

import _ "embed"

// Instance is the CRD of ScannerInstance, as YAML.
//
//go:embed bases/scanner-operator.io_scannerinstances.yaml
var Instance string

// NetworkSet is the CRD of ScannerNetworkSet, as YAML.
//
//go:embed bases/scanner-operator.io_scannernetworksets.yaml
var NetworkSet string

// Class is the CRD of ScannerClass, as YAML.
//
//go:embed bases/scanner-operator.io_scannerclasses.yaml
var Class string
