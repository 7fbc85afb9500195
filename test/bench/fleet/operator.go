package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/prometheus/procfs"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
)

// operator is the real binary, with its ServiceAccount's rights.
type operator struct {
	cmd   *exec.Cmd
	log   string
	ended chan struct{}
}

// usage is what the operator has used so far. Of its resident memory, File is the mapped binary.
type usage struct{ CPUSeconds, PeakMiB, ResidentMiB, FileMiB float64 }

func startOperator(ctx context.Context, f *fleet) (*operator, error) {
	token := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(24 * 3600))}}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "operator"}}
	kubeconfig, err := clientcmd.LoadFromFile(os.Getenv("KUBECONFIG"))
	if err := errors.Join(err, f.SubResource("token").Create(ctx, account, token)); err != nil {
		return nil, err
	}
	for _, user := range kubeconfig.AuthInfos {
		user.Token = token.Status.Token
	}
	path := filepath.Join(f.logs, "operator.kubeconfig")
	o := &operator{log: filepath.Join(f.logs, "operator.log"), ended: make(chan struct{})}
	log, err := os.Create(o.log)
	if err := errors.Join(err, clientcmd.WriteToFile(*kubeconfig, path)); err != nil {
		return nil, err
	}
	defer log.Close()
	o.cmd = exec.CommandContext(ctx, f.operator, "-kubeconfig", path, "-health-listen", "127.0.0.1:0", "-metrics-listen", "127.0.0.1:0")
	o.cmd.Stderr = log
	if err := o.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = o.cmd.Wait() // alive reports an early end, with the log
		close(o.ended)
	}()
	return o, nil
}

func (o *operator) stop() {
	_ = o.cmd.Process.Signal(os.Interrupt) // it may have ended already
	<-o.ended
}

func (o *operator) alive() error {
	select {
	case <-o.ended:
		log, _ := os.ReadFile(o.log)
		return fmt.Errorf("the operator ended: %s", log[max(len(log)-2000, 0):])
	default:
		return nil
	}
}

// await polls until done reports true.
func (o *operator) await(ctx context.Context, what string, interval time.Duration, done func() (bool, error)) error {
	for {
		ok, err := done()
		if !ok && err == nil {
			err = errors.Join(sleep(ctx, interval), o.alive())
		}
		if err != nil {
			return fmt.Errorf("wait for %s: %w", what, err)
		}
		if ok {
			return nil
		}
	}
}

// usage is zero for an operator that has ended, which alive reports.
func (o *operator) usage() usage {
	const mib = 1 << 20
	proc, _ := procfs.NewProc(o.cmd.Process.Pid)
	stat, _ := proc.Stat()
	status, _ := proc.NewStatus()
	return usage{stat.CPUTime(), float64(status.VmHWM) / mib, float64(status.VmRSS) / mib, float64(status.RssFile) / mib}
}
