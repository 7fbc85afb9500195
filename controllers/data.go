package controllers

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/controllers/monitor"
	"github.com/scanner-operator/scanner-operator/runtime/link"
)

// publishData puts the state of the index's volume and backups on its set. While the index does not answer,
// the last backup and the orphans stay, since that is when they are needed.
func publishData(set *v1alpha1.ScannerNetworkSet, index *link.Status) {
	disk, backedUp := notReported(v1alpha1.ConditionDiskSpaceAvailable), notReported(v1alpha1.ConditionBackedUp)
	if index != nil {
		disk = condition(disk.Type, true, v1alpha1.ReasonEnoughSpace, "The volume has room.")
		if index.DiskFull {
			disk = condition(disk.Type, false, v1alpha1.ReasonDiskFull,
				"The volume is nearly full, so ingest rests until there is room. Raise spec.storage.size, or shorten the networks' history.")
		}
		set.Status.OrphanedWatchlists = nil
		for _, orphan := range index.Orphans {
			set.Status.OrphanedWatchlists = append(set.Status.OrphanedWatchlists, v1alpha1.OrphanedWatchlist{
				Tenant: orphan.Tenant, Name: orphan.Name, Rules: int32(orphan.Rules), Since: metav1.NewTime(orphan.Since), Expires: metav1.NewTime(orphan.Expires),
			})
		}
		if b := index.Backup; b != nil {
			set.Status.Backup = &v1alpha1.BackupStatus{Request: b.Request, ID: b.ID, Time: metav1.NewTime(b.Time), Problem: b.Problem}
			backedUp = backupCondition(b)
		}
	}
	setCondition(&set.Status.Progress, disk)
	if set.Spec.Backup != nil {
		setCondition(&set.Status.Progress, backedUp)
	} else {
		set.Status.Backup = nil
		meta.RemoveStatusCondition(&set.Status.Conditions, backedUp.Type)
	}
}

func backupCondition(b *link.BackupStatus) metav1.Condition {
	switch {
	case b.Problem != "":
		return condition(v1alpha1.ConditionBackedUp, false, v1alpha1.ReasonBackupFailed, "Check spec.backup and its Secret. The last backup failed: "+b.Problem)
	case b.ID == "":
		return condition(v1alpha1.ConditionBackedUp, false, v1alpha1.ReasonNoBackupYet, "The first backup is under way.")
	}
	return condition(v1alpha1.ConditionBackedUp, true, v1alpha1.ReasonBackedUp, "The last backup is "+b.ID+".")
}

// adoptedBy lists the orphaned watchlists that the set's owner has passed to an instance.
func adoptedBy(set *v1alpha1.ScannerNetworkSet, instance client.ObjectKey) (tenants []string) {
	if set.Spec.Watchlists == nil {
		return nil
	}
	for _, r := range set.Spec.Watchlists.Reattach {
		if r.To == instance.String() || r.To == instance.Name && instance.Namespace == set.Namespace {
			tenants = append(tenants, r.From)
		}
	}
	return tenants
}

func wishesOf(set *v1alpha1.ScannerNetworkSet) monitor.Wishes {
	wishes := monitor.Wishes{BackupRequest: set.Annotations[v1alpha1.BackupRequestAnnotation]}
	if set.Spec.Watchlists != nil {
		for _, p := range set.Spec.Watchlists.Purge {
			wishes.Purge = append(wishes.Purge, link.Orphaning{Tenant: p.Tenant, Since: p.Since.UTC()})
		}
	}
	return wishes
}
