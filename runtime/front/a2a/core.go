package a2a

import (
	"context"

	"github.com/go-faster/jx"

	"github.com/scanner-operator/scanner-operator/runtime/front/rpc"
	"github.com/scanner-operator/scanner-operator/runtime/front/site"
)

type method func(context.Context, call) (result, *failure)

// coreMethod is a method that one version of the specification defines.
type coreMethod struct {
	version string
	run     method
}

func (h *handler) coreMethods() map[string]coreMethod {
	noPush := always(pushNotSupported, "every answer is immediate, so there is nothing to push")
	noStream := always(unsupportedOperation, "answers are not streamed; send a plain message")
	noCard := always(unsupportedOperation, "there is no extended card; the public one is complete")

	methods := map[string]coreMethod{"ListTasks": {site.A2ACurrent, listTasks}}
	for _, m := range []struct {
		current, legacy string
		run             method
	}{
		{"GetTask", "tasks/get", findTask},
		{"CancelTask", "tasks/cancel", findTask},
		{"SendStreamingMessage", "message/stream", noStream},
		{"SubscribeToTask", "tasks/resubscribe", noStream},
		{"GetExtendedAgentCard", "agent/getAuthenticatedExtendedCard", noCard},
		{"CreateTaskPushNotificationConfig", "tasks/pushNotificationConfig/set", noPush},
		{"GetTaskPushNotificationConfig", "tasks/pushNotificationConfig/get", noPush},
		{"ListTaskPushNotificationConfigs", "tasks/pushNotificationConfig/list", noPush},
		{"DeleteTaskPushNotificationConfig", "tasks/pushNotificationConfig/delete", noPush},
	} {
		methods[m.current] = coreMethod{site.A2ACurrent, m.run}
		if h.site.Speaks(site.A2ALegacy) {
			methods[m.legacy] = coreMethod{site.A2ALegacy, m.run}
		}
	}
	methods["SendMessage"] = coreMethod{site.A2ACurrent, h.send(current)}
	if h.site.Speaks(site.A2ALegacy) {
		methods["message/send"] = coreMethod{site.A2ALegacy, h.send(legacy)}
	}
	return methods
}

func always(code int, message string) method {
	return func(context.Context, call) (result, *failure) { return nil, refuse(code, "%s", message) }
}

func findTask(_ context.Context, c call) (result, *failure) {
	params, _ := rpc.ParseObject(c.params)
	if id, _ := params.String("id"); id == "" {
		return nil, refuse(rpc.InvalidParams, "id required, as a string")
	}
	return nil, noTask()
}

func noTask() *failure {
	return refuse(taskNotFound, "this agent answers at once and keeps no tasks")
}

// listTasks gives an empty page, of the specification's default size.
func listTasks(context.Context, call) (result, *failure) {
	return func(e *jx.Encoder) { e.RawStr(`{"tasks":[],"nextPageToken":"","pageSize":50,"totalSize":0}`) }, nil
}
