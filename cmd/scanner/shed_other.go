//go:build !linux

package main

// unmapProgram is left to the system: fronts run only on Linux.
func unmapProgram() error { return nil }
