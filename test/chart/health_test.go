package chart_test

import (
	"testing"

	lua "github.com/yuin/gopher-lua"
	"sigs.k8s.io/yaml"
)

func TestArgoHealth(t *testing.T) {
	const (
		ready   = `{type: Ready, status: "True", message: serving}`
		unready = `{type: Ready, status: "False", message: waiting}`
		unseen  = "Progressing: Waiting for the operator to take up the spec."
	)
	for rest, want := range map[string]string{
		`spec: {}`:                         unseen,
		`status: {observedGeneration: -1}`: unseen,
		`status: {observedGeneration: 2}`:  unseen,
		`status: {observedGeneration: 1, conditions: [` + ready + `]}`:                                                     unseen,
		`status: {observedGeneration: 1, conditions: [{type: Stalled, status: "True"}]}`:                                   unseen,
		`status: {observedGeneration: 2, conditions: [` + ready + `, {type: Synced, status: "False"}]}`:                    "Healthy: serving",
		`status: {observedGeneration: 2, conditions: [` + unready + `, {type: Reconciling, status: "True"}]}`:              "Progressing: waiting",
		`status: {observedGeneration: 2, conditions: [` + unready + `, {type: Stalled, status: "True", message: fix it}]}`: "Degraded: fix it",
		`spec: {suspend: false}, status: {observedGeneration: 2, conditions: [` + ready + `]}`:                             "Healthy: serving",
		`spec: {suspend: true}, status: {observedGeneration: 1, conditions: [` + ready + `]}`:                              "Suspended: spec.suspend is set.",
	} {
		same(t, rest, want, health(t, "{metadata: {generation: 2}, "+rest+"}"))
	}
}

// health runs the script in Argo CD's interpreter, with no library but the base.
func health(t *testing.T, document string) string {
	t.Helper()
	var object any
	must(t, yaml.Unmarshal([]byte(document), &object))
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	must(t, state.CallByParam(lua.P{Fn: state.NewFunction(lua.OpenBase), Protect: true}))
	state.SetGlobal("obj", toLua(state, object))
	must(t, state.DoString(read(t, "../../config/argocd/health.lua")))
	result := state.Get(-1)
	return state.GetField(result, "status").String() + ": " + state.GetField(result, "message").String()
}

func toLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch value := value.(type) {
	case bool:
		return lua.LBool(value)
	case float64:
		return lua.LNumber(value)
	case string:
		return lua.LString(value)
	case []any:
		for _, item := range value {
			table.Append(toLua(state, item))
		}
	case map[string]any:
		for name, member := range value {
			table.RawSetString(name, toLua(state, member))
		}
	default:
		return lua.LNil
	}
	return table
}
