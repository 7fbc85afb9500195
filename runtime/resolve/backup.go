package resolve

import (
	"cmp"
	"fmt"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/runtime/config"
)

const (
	defaultBackupEvery = "24h"
	defaultBackupKeep  = 7
)

func bucketSecretNames(spec v1alpha1.ScannerNetworkSetSpec) (names []string) {
	if spec.Backup != nil {
		names = append(names, spec.Backup.SecretRef.Name)
	}
	if spec.Restore != nil {
		names = append(names, spec.Restore.SecretRef.Name)
	}
	return names
}

func addBackups(index *config.Index, spec v1alpha1.ScannerNetworkSetSpec, values Values) (err error) {
	if b := spec.Backup; b != nil {
		index.Backup = &config.Backup{Every: duration(cmp.Or(b.Every, defaultBackupEvery)), Keep: int(cmp.Or(b.Keep, defaultBackupKeep))}
		if index.Backup.Bucket, err = values.bucket(b.Bucket); err != nil {
			return fmt.Errorf("spec.backup.secretRef: %w", err)
		}
	}
	if r := spec.Restore; r != nil {
		index.Restore = &config.Restore{ID: r.ID}
		if index.Restore.Bucket, err = values.bucket(r.Bucket); err != nil {
			return fmt.Errorf("spec.restore.secretRef: %w", err)
		}
	}
	return nil
}

func (v Values) bucket(b v1alpha1.Bucket) (bucket config.Bucket, err error) {
	key := func(name string) (string, error) {
		return fromSecret(v, v1alpha1.SecretKeyRef{LocalRef: b.SecretRef, Key: name}, trimmed(checkHeader))
	}
	bucket = config.Bucket{URL: b.URL, Region: b.Region}
	if bucket.AccessKey, err = key("AWS_ACCESS_KEY_ID"); err == nil {
		bucket.SecretKey, err = key("AWS_SECRET_ACCESS_KEY")
	}
	return bucket, err
}
