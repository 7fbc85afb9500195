package plugin

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
	"github.com/scanner-operator/scanner-operator/internal/delay"
)

const loopback = "127.0.0.1"

// forwarder joins a port of loopback, or any for 0, to a front. lost is closed when that ends, as it does with ctx.
type forwarder func(ctx context.Context, config *rest.Config, pod *corev1.Pod, port uint16) (bound uint16, lost <-chan struct{}, err error)

// tunnel returns a local URL that leads to one of the instance's fronts until ctx ends, moving on when a front goes.
func (s *session) tunnel(ctx context.Context, c *cluster, instance *v1alpha1.ScannerInstance, port uint16) (string, error) {
	open := func(port uint16) (uint16, <-chan struct{}, error) {
		pod, err := c.readyFront(ctx, instance)
		if err != nil {
			return 0, nil, err
		}
		return s.forward(ctx, c.config, pod, port)
	}
	port, lost, err := open(port)
	if err != nil {
		return "", err
	}
	go func() {
		var told string
		for <-lost; delay.Sleep(ctx, time.Second/2, nil); {
			if _, lost, err := open(port); err == nil {
				told = ""
				<-lost
			} else if err.Error() != told && ctx.Err() == nil {
				told = err.Error()
				s.note("Lost the front, and will keep trying: %s", told)
			}
		}
	}()
	return "http://" + net.JoinHostPort(loopback, fmt.Sprint(port)), nil
}

// readyFront picks the newest, which in a rollout has the newest spec and the longest to live.
func (c *cluster) readyFront(ctx context.Context, instance *v1alpha1.ScannerInstance) (*corev1.Pod, error) {
	var pods corev1.PodList
	if err := c.List(ctx, &pods, client.InNamespace(instance.Namespace), client.MatchingLabels(render.Front.Labels(instance.Name))); err != nil {
		return nil, err
	}
	ready := slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool {
		return pod.DeletionTimestamp != nil || !slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		})
	})
	if len(ready) == 0 {
		return nil, fmt.Errorf("ScannerInstance %q has no ready front; its Ready condition says why", instance.Name)
	}
	return new(slices.MaxFunc(ready, func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })), nil
}

func portForward(ctx context.Context, config *rest.Config, pod *corev1.Pod, port uint16) (uint16, <-chan struct{}, error) {
	dialer, err := dialerOf(config, pod)
	if err != nil {
		return 0, nil, err
	}
	var served []corev1.ContainerPort
	for _, container := range pod.Spec.Containers { // a mesh may have put its own first
		if container.Name == string(render.Front) {
			served = container.Ports
		}
	}
	at := slices.IndexFunc(served, func(p corev1.ContainerPort) bool { return p.Name == "http" })
	if at < 0 {
		return 0, nil, fmt.Errorf("the front %q has no port named http", pod.Name)
	}
	ready, lost := make(chan struct{}), make(chan struct{})
	forward, err := portforward.NewOnAddressesForStreamingWithContext(ctx, dialer, []string{loopback}, []string{fmt.Sprintf("%d:%d", port, served[at].ContainerPort)},
		ready, io.Discard, io.Discard)
	if err != nil {
		return 0, nil, err
	}
	var failure error
	go func() {
		defer close(lost)
		failure = forward.ForwardPorts()
	}()
	select {
	case <-ctx.Done():
		return 0, nil, context.Cause(ctx)
	case <-lost:
		return 0, nil, fmt.Errorf("forward a port to Pod %q: %w", pod.Name, failure)
	case <-ready:
	}
	ports, err := forward.GetPorts()
	if err != nil {
		return 0, nil, err
	}
	return ports[0].Local, lost, nil
}

// dialerOf tries WebSockets and then SPDY, as kubectl does.
func dialerOf(config *rest.Config, pod *corev1.Pod) (httpstream.Dialer, error) {
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	url := core.RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("portforward").URL()
	transport, upgrader, err := spdy.RoundTripperFor(config)
	if err != nil {
		return nil, err
	}
	websocket, err := portforward.NewSPDYOverWebsocketDialerForStreaming(url, config)
	if err != nil {
		return nil, err
	}
	return portforward.NewFallbackDialerForStreaming(websocket, spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, url),
		func(err error) bool { return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err) }), nil
}
