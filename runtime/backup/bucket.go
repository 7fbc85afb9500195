package backup

import (
	"context"
	"errors"
	"io"
	"net/url"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/scanner-operator/scanner-operator/runtime/config"
)

// Objects is a place for backups.
type Objects interface {
	Put(ctx context.Context, name string, body io.Reader, size int64) error
	Get(ctx context.Context, name string) (io.ReadCloser, error)
	// List gives the names that start with a prefix.
	List(ctx context.Context, prefix string) ([]string, error)
	Delete(ctx context.Context, name string) error
}

type bucket struct {
	client       *minio.Client
	name, prefix string
}

// Bucket opens S3-compatible storage. It makes no request.
func Bucket(cfg config.Bucket) (Objects, error) {
	u, err := url.Parse(cfg.URL)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	transport, err := minio.DefaultTransport(u.Scheme == "https")
	if err != nil {
		return nil, err
	}
	cfg.Guard.Confine(transport)
	b := &bucket{}
	b.name, b.prefix, _ = strings.Cut(strings.Trim(u.Path, "/")+"/", "/")
	b.client, err = minio.New(u.Host, &minio.Options{
		Secure: u.Scheme == "https", Region: cfg.Region, Creds: credentials.NewStaticV4(cfg.AccessKey, cfg.SecretKey, ""), MaxRetries: 3,
		Transport: transport,
	})
	return b, err
}

func (b *bucket) Put(ctx context.Context, name string, body io.Reader, size int64) error {
	_, err := b.client.PutObject(ctx, b.name, b.prefix+name, body, size, minio.PutObjectOptions{})
	return err
}

func (b *bucket) Get(ctx context.Context, name string) (io.ReadCloser, error) {
	return b.client.GetObject(ctx, b.name, b.prefix+name, minio.GetObjectOptions{})
}

func (b *bucket) List(ctx context.Context, prefix string) (names []string, err error) {
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.prefix + prefix, Recursive: true}) {
		if object.Err != nil {
			return nil, object.Err
		}
		names = append(names, strings.TrimPrefix(object.Key, b.prefix))
	}
	return names, ctx.Err()
}

func (b *bucket) Delete(ctx context.Context, name string) error {
	return b.client.RemoveObject(ctx, b.name, b.prefix+name, minio.RemoveObjectOptions{})
}
