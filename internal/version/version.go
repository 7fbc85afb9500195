// Package version holds what the build stamps into both binaries.
package version

// Version is the release, set with -ldflags -X.
var Version = "0.2.0"

// RuntimeRepository is where the release's runtime image is published, set with -ldflags -X.
var RuntimeRepository = "ghcr.io/scanner-operator/scanner"

// RuntimeImage is the runtime image released with this build.
func RuntimeImage() string { return RuntimeRepository + ":" + Version }
