//go:build !linux

package fair

func yield() {}
