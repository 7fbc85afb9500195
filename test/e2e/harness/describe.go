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
	kubectl := func(namespace, command string) string {
		args := append([]string{"--namespace", namespace, "--request-timeout", "10s"}, strings.Fields(command)...)
		output, err := exec.CommandContext(ctx, "kubectl", args...).CombinedOutput()
		t.Logf("kubectl -n %s %s (error: %v)\n%s", namespace, command, err, output)
		return string(output)
	}
	kubectl(namespace, "get scannerinstances,scannernetworksets,pods,persistentvolumeclaims --output wide")
	kubectl(namespace, "events")
	for _, namespace := range []string{namespace, operatorNamespace} {
		for pod := range strings.FieldsSeq(kubectl(namespace, "get pods --output name")) {
			if strings.HasPrefix(pod, "pod/") {
				kubectl(namespace, "logs --tail 25 "+pod)
			}
		}
	}
}
