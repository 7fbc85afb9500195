package controllers

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/render"
	"github.com/scanner-operator/scanner-operator/runtime/attest"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

// keysOf reads an instance's keys, and reports on them in its status. One that cannot be used is left out.
func (r *instanceReconciler) keysOf(ctx context.Context, instance *v1alpha1.ScannerInstance) (config.Keys, error) {
	secrets, err := r.readSecrets(ctx, instance.Namespace, resolve.KeySecretNames(instance.Spec))
	if err != nil {
		return config.Keys{}, err
	}
	keys, problems := resolve.Keys(instance.Spec, resolve.Values{Secrets: secrets})

	status := &instance.Status
	switch {
	case keys.Named:
		setCondition(&status.Progress, keysLoaded(v1alpha1.ConditionServiceKeysLoaded, "Every service key can be used.", problems.Service...))
	case keys.Required:
		setCondition(&status.Progress, condition(v1alpha1.ConditionServiceKeysLoaded, false, v1alpha1.ReasonNoKeys,
			"spec.access is KeyRequired, so every call is refused until spec.serviceKeys names a key."))
	default:
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionServiceKeysLoaded)
	}
	status.PublicKey = ""
	switch {
	case problems.Signing != nil:
		setCondition(&status.Progress, keysLoaded(v1alpha1.ConditionSigningKeyLoaded, "", problems.Signing))
	case keys.Signing != nil:
		setCondition(&status.Progress, keysLoaded(v1alpha1.ConditionSigningKeyLoaded, "The signing key can be used."))
		status.PublicKey = attest.PublicOf(ed25519.NewKeyFromSeed(keys.Signing)).String()
	default:
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionSigningKeyLoaded)
	}
	return keys, nil
}

// keysLoaded takes its reason from the first problem.
func keysLoaded(conditionType, whenLoaded string, problems ...error) metav1.Condition {
	if len(problems) == 0 {
		return condition(conditionType, true, v1alpha1.ReasonLoaded, whenLoaded)
	}
	reason := v1alpha1.ReasonInvalidKey
	if missing, ok := errors.AsType[*resolve.MissingError](problems[0]); ok {
		reason = missing.Reason
	}
	return condition(conditionType, false, reason, strings.ReplaceAll(errors.Join(problems...).Error(), "\n", ". "))
}

// rekey gives new keys to fronts that must otherwise stay as they are, so that no fault in the rest of the spec
// or in the set keeps a revoked key alive.
func (r *instanceReconciler) rekey(ctx context.Context, instance *v1alpha1.ScannerInstance, keys config.Keys) error {
	var running appsv1.Deployment
	if ours, err := getChild(ctx, r.live, instance, render.Front.Name(instance.Name), &running); !ours {
		return err
	}
	var secret corev1.Secret
	if err := r.live.Get(ctx, client.ObjectKey{Namespace: instance.Namespace, Name: render.FrontSecret(&running)}, &secret); err != nil {
		return fmt.Errorf("read the running fronts' settings: %w", err)
	}
	settings, err := render.FrontSettings(&secret)
	if r.lacksClass(instance) {
		keys = noFasterThan(settings, keys)
	}
	if err != nil || reflect.DeepEqual(settings.Keys, keys) {
		return err
	}
	settings.Keys = keys
	front, err := render.Reconfigured(instance, &running, settings)
	if err != nil {
		return err
	}
	return applyChildren(ctx, r.children, instance, front, &appsv1.Deployment{})
}

// noFasterThan holds each key to the rates that it has in the running fronts, and a new one to their public rates.
func noFasterThan(running config.Front, keys config.Keys) config.Keys {
	keys.Service = slices.Clone(keys.Service)
	for i := range keys.Service {
		key, most := &keys.Service[i], config.ServiceKey{PerMinute: running.RateLimits.PublicPerMinute, Burst: running.RateLimits.Burst}
		if j := slices.IndexFunc(running.Keys.Service, func(k config.ServiceKey) bool { return k.Name == key.Name }); j >= 0 {
			most = running.Keys.Service[j]
		}
		key.PerMinute, key.Burst = min(key.PerMinute, most.PerMinute), min(key.Burst, most.Burst)
	}
	return keys
}
