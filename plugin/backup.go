package plugin

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/plugin/internal/terminal"
)

func (s *session) backupCommand() *cobra.Command {
	var timeout time.Duration
	cmd := &cobra.Command{
		Use: "backup [NAME | set/NAME]", Short: "Back up a set now, wait for it, and print the backup's id", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return s.backup(cmd.Context(), args, timeout) },
	}
	cmd.Flags().DurationVar(&timeout, "timeout", time.Hour, "How long to wait; 0 only asks for the backup")
	return cmd
}

func (s *session) backup(ctx context.Context, args []string, timeout time.Duration) error {
	c, object, err := s.find(ctx, args)
	if err != nil {
		return err
	}
	set, err := c.ownSet(ctx, object)
	if err != nil {
		return err
	}
	if set.Spec.Backup == nil {
		return fmt.Errorf("%q has nowhere to put a backup; set its spec.backup", set.Name)
	}
	patch := client.MergeFrom(set.DeepCopy())
	metav1.SetMetaDataAnnotation(&set.ObjectMeta, v1alpha1.BackupRequestAnnotation, time.Now().UTC().Format(time.RFC3339)+"-"+rand.Text()[:8])
	if err := c.Patch(ctx, set, patch); err != nil {
		return err
	}
	s.note("Asked ScannerNetworkSet %q for a backup.", set.Name)
	if timeout == 0 {
		return nil
	}

	err = wait.PollUntilContextTimeout(ctx, time.Second, timeout, false, func(ctx context.Context) (bool, error) {
		set = &v1alpha1.ScannerNetworkSet{}
		if err := c.get(ctx, object.GetName(), set); err != nil {
			return false, err
		}
		// Someone else's later request replaces this one, and its backup serves as well.
		request := set.Annotations[v1alpha1.BackupRequestAnnotation]
		if request == "" {
			return false, fmt.Errorf("the annotation %s was removed before it was answered", v1alpha1.BackupRequestAnnotation)
		}
		return set.Status.Backup != nil && set.Status.Backup.Request == request, nil
	})
	switch {
	case wait.Interrupted(err):
		return fmt.Errorf("gave up waiting, though the request stands; see kubectl scanner status set/%s", object.GetName())
	case err != nil:
		return err
	case set.Status.Backup.Problem != "":
		return fmt.Errorf("the backup failed: %s", set.Status.Backup.Problem)
	}
	_, err = fmt.Fprintln(s.Out, terminal.Safe(set.Status.Backup.ID))
	return err
}

// ownSet is the object itself or an instance's private set. A shared one has to be named, since it holds others' data too.
func (c *cluster) ownSet(ctx context.Context, object client.Object) (*v1alpha1.ScannerNetworkSet, error) {
	if set, ok := object.(*v1alpha1.ScannerNetworkSet); ok {
		return set, nil
	}
	instance, set := object.(*v1alpha1.ScannerInstance), &v1alpha1.ScannerNetworkSet{}
	if instance.Spec.NetworkSetRef != nil || instance.Spec.TakesClassSet() {
		shared := instance.KeyOfSet(instance.Status.NetworkSet)
		if instance.Spec.NetworkSetRef != nil {
			shared = instance.NetworkSetKey()
		}
		return nil, fmt.Errorf("ScannerInstance %q shares a set; to back that up, name it as set/%s in namespace %s", instance.Name, shared.Name, shared.Namespace)
	}
	if err := c.get(ctx, instance.Name, set); err != nil {
		return nil, err
	}
	if !metav1.IsControlledBy(set, instance) {
		return nil, fmt.Errorf("ScannerNetworkSet %q does not belong to the instance of that name", set.Name)
	}
	return set, nil
}
