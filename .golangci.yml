version: "2"

run:
  build-tags: [e2e]

linters:
  default: standard
  enable:
    - asasalint
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - dupl
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - fatcontext
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - godox
    - intrange
    - loggercheck
    - makezero
    - misspell
    - modernize
    - nilerr
    - nilnesserr
    - noctx
    - nolintlint
    - nosprintfhostport
    - predeclared
    - reassign
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        runtime:
          files: ["**/runtime/**", "**/cmd/scanner/**", "!$test"]
          deny:
            - {pkg: k8s.io/client-go, desc: the runtime must run with no cluster}
            - {pkg: sigs.k8s.io/controller-runtime, desc: the runtime must run with no cluster}
        api:
          files: ["**/api/**", "!$test"]
          deny:
            - {pkg: github.com/scanner-operator/scanner-operator/controllers, desc: clients import the API without the operator}
        licence:
          files: ["!$test"]
          deny:
            - {pkg: github.com/ethereum/go-ethereum, desc: it is LGPL and stays out of the shipped binaries}
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    generated: strict
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/scanner-operator/scanner-operator]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
