package harness

import "strings"

// Records returns what the cluster tells of the test's namespace and of the operator's, by the kubectl command
// that shows it: each Pod's whole log, the events, and the objects that are not Secrets, with their status.
func (s *Scenario) Records() map[string]string {
	s.t.Helper()
	records := map[string]string{}
	for _, namespace := range []string{s.Namespace, operatorNamespace} {
		read := func(command string) string {
			output, err := kubectl(s.t.Context(), namespace, command)
			if err != nil {
				s.t.Fatalf("kubectl -n %s %s: %v\n%s", namespace, command, err, output)
			}
			records["-n "+namespace+" "+command] = output
			return output
		}
		read("get events --output yaml")
		read("get scannerinstances,scannernetworksets,statefulsets,deployments,pods,configmaps --output yaml")
		for pod := range strings.FieldsSeq(read("get pods --output name")) {
			read("logs --all-containers " + pod)
		}
	}
	return records
}
