package harness

import (
	"context"
	"os/exec"
	"strings"
	"testing"
)

// operatorNamespace is where hack/lib.sh installs the chart.
const operatorNamespace = "scanner-system"

// describe logs what one would look at after a failure, since CI removes the cluster before anyone can.
func describe(ctx context.Context, t *testing.T, namespace string) {
	show := func(namespace, command string) string {
		output, err := kubectl(ctx, namespace, command)
		t.Logf("kubectl -n %s %s (error: %v)\n%s", namespace, command, err, output)
		return output
	}
	show(namespace, "get scannerinstances,scannernetworksets,pods,persistentvolumeclaims --output wide")
	show(namespace, "events")
	for _, namespace := range []string{namespace, operatorNamespace} {
		for pod := range strings.FieldsSeq(show(namespace, "get pods --output name")) {
			if strings.HasPrefix(pod, "pod/") {
				show(namespace, "logs --tail 25 "+pod)
			}
		}
	}
}

func kubectl(ctx context.Context, namespace, command string) (string, error) {
	args := append([]string{"--namespace", namespace, "--request-timeout", "10s"}, strings.Fields(command)...)
	output, err := exec.CommandContext(ctx, "kubectl", args...).CombinedOutput()
	return string(output), err
}
