apiVersion: v2
name: scanner-operator
description: Runs stablecoin scanners, served over REST, A2A and MCP, from ScannerInstance resources.
type: application
version: 0.2.0
appVersion: 0.2.0
# Fronts drain through the native preStop sleep, which is on by default from 1.30.
kubeVersion: ">=1.30.0-0"
annotations:
  artifacthub.io/license: Apache-2.0
