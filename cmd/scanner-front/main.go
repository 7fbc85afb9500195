// Command scanner-front is `scanner front` without the code of the other commands, most of which a front would keep
// resident. `scanner front` becomes this program where it finds it beside itself, as in the runtime's image.
package main

import (
	"github.com/go-logr/logr"
	"github.com/spf13/cobra"

	"github.com/scanner-operator/scanner-operator/runtime/process"
)

func main() {
	process.Main(func(log logr.Logger) *cobra.Command {
		root := &cobra.Command{Use: "scanner", Short: "The scanner's front alone"}
		root.AddCommand(process.FrontCommand(log))
		return root
	})
}
