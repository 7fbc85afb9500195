// Command image packs static binaries into an OCI image archive. It needs no daemon and pulls no base image.
//
//	image -name REPOSITORY:TAG -output FILE ARCH=BINARY...
//
// The first binary of an architecture is its entrypoint, and any others lie beside it.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
)

func main() {
	reference := flag.String("name", "", "the image's repository and tag")
	output := flag.String("output", "", "the archive to write")
	flag.Parse()
	if err := run(*reference, *output, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func run(reference, output string, args []string) error {
	tag, err := name.NewTag(reference, name.StrictValidation)
	if err != nil {
		return fmt.Errorf("-name: %w", err)
	}
	if output == "" || len(args) == 0 {
		return errors.New("give -output and at least one ARCH=BINARY")
	}
	var builds []platform
	for _, arg := range args {
		arch, path, ok := strings.Cut(arg, "=")
		if !ok {
			return fmt.Errorf("%q is not ARCH=BINARY", arg)
		}
		i := slices.IndexFunc(builds, func(p platform) bool { return p.arch == arch })
		if i < 0 {
			i, builds = len(builds), append(builds, platform{arch: arch})
		}
		builds[i].paths = append(builds[i].paths, path)
	}
	index, err := buildIndex(tag.TagStr(), builds)
	if err != nil {
		return err
	}
	return writeArchive(output, tag, index)
}
