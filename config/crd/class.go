package crd

import _ "embed"

// Class is the CRD of ScannerClass, as YAML.
//
//go:embed bases/scanner-operator.io_scannerclasses.yaml
var Class string
