package controllers

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/apply"
	"github.com/scanner-operator/scanner-operator/controllers/render"
)

const rootKey = "root"

// root is a set's one random secret. Every token derives from it, so none has to be stored or kept in step,
// and deleting its Secret replaces them all.
type root []byte

// id tells one root from the next, and may be published.
func (r root) id() string { return r.derive("id")[:16] }

func (r root) adminToken() string { return r.derive("admin") }

// credential follows the instance's UID, so a deleted instance's is void even if the name comes back.
func (r root) credential(instance types.UID) string {
	return r.derive("credential/" + string(instance))
}

func (r root) sessionKey(instance types.UID) string { return r.derive("session/" + string(instance)) }

func (r root) derive(purpose string) string {
	mac := hmac.New(sha256.New, r)
	mac.Write([]byte(purpose))
	return hex.EncodeToString(mac.Sum(nil))
}

func rootName(set client.Object) string { return render.Index.Name(set.GetName()) + "-root" }

// roots remembers the roots that were read, or each pass of each tenant would ask the API server for one.
type roots struct {
	mu    sync.Mutex
	known map[rootVersion]root
}

// rootVersion is one state of a root's Secret, as one set's.
type rootVersion struct {
	set, secret     types.UID
	resourceVersion string
}

// maxRoots bounds what deleted sets leave behind. Past it, each root is read once more.
const maxRoots = 1 << 14

func versionOf(set, secret metav1.Object) rootVersion {
	return rootVersion{set.GetUID(), secret.GetUID(), secret.GetResourceVersion()}
}

func (r *roots) recall(version rootVersion) root {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.known[version]
}

func (r *roots) remember(version rootVersion, value root) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.known == nil || len(r.known) >= maxRoots {
		r.known = map[rootVersion]root{}
	}
	r.known[version] = value
}

// readRoot returns nil if the set has no root yet.
func (r *reconciler) readRoot(ctx context.Context, set *v1alpha1.ScannerNetworkSet) (root, error) {
	key, cached := client.ObjectKey{Namespace: set.Namespace, Name: rootName(set)}, metadataOf("Secret")
	if err := r.client.Get(ctx, key, cached); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	if known := r.roots.recall(versionOf(set, cached)); known != nil {
		return known, nil
	}
	var secret corev1.Secret
	if err := r.live.Get(ctx, key, &secret); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if !metav1.IsControlledBy(&secret, set) || len(secret.Data[rootKey]) == 0 {
		return nil, &apply.ConflictError{Kind: "Secret", Name: secret.Name}
	}
	r.roots.remember(versionOf(set, &secret), secret.Data[rootKey])
	return secret.Data[rootKey], nil
}

// createRoot is the one write that is no apply, which could replace a root in use.
func (r *reconciler) createRoot(ctx context.Context, set *v1alpha1.ScannerNetworkSet) (root, error) {
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Name: rootName(set), Namespace: set.Namespace, Labels: render.Index.Labels(set.Name),
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(set, v1alpha1.GroupVersion.WithKind(v1alpha1.NetworkSetKind))},
		},
		Immutable: new(true),
		Data:      map[string][]byte{rootKey: []byte(rand.Text())},
	}
	if err := r.client.Create(ctx, secret, client.FieldOwner(render.Manager)); err != nil {
		return nil, fmt.Errorf("create Secret %q: %w", secret.Name, err)
	}
	return secret.Data[rootKey], nil
}
