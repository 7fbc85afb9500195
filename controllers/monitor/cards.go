package monitor

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"

	"github.com/scanner-operator/scanner-operator/internal/delay"
	"github.com/scanner-operator/scanner-operator/runtime/check"
)

// Front is an instance that is being served.
type Front struct {
	// ServiceURL is the only address that is contacted. PublicURL is what the cards must name.
	ServiceURL, PublicURL string
	// Revision identifies what is being served. A verdict on another revision is void.
	Revision string
	// Verified is set where the status already says so, as after a restart of the operator.
	Verified bool
}

// Verdict is the outcome of checking an instance's cards. It changes only when they or a fault do.
type Verdict struct {
	Digest string
	// Problem is the first failure, once checks have failed for longer than Options.Patience.
	Problem string
	// Refused is set where a call was turned away for want of a key, or by the rate limit.
	Refused bool
}

// Cards runs the cheap form of the checker on instances. It is a source of those whose verdict has changed.
type Cards struct {
	tracker[Front, Verdict]
	options   Options
	transport http.RoundTripper
	log       logr.Logger
}

// NewCards returns a Cards, which must be started before Track is called.
func NewCards(options Options, log logr.Logger) *Cards {
	c := &Cards{options: options, transport: options.transport(), log: log}
	c.poll = c.verify
	return c
}

// String names the source in the controller's log.
func (c *Cards) String() string { return "card monitor" }

// Track has the instance checked, and returns the latest verdict, or nil if there is none yet. It never blocks.
func (c *Cards) Track(instance types.NamespacedName, front Front) *Verdict {
	return c.track(instance, front.Revision, front)
}

func (c *Cards) verify(ctx context.Context, p *poller[Front, Verdict]) {
	front, interval := p.current(), c.options.Interval
	// The waits grow, since the first check of a revision may come before its Service works or reach an old Pod.
	first := min(time.Second, interval)
	afterPass, afterFailure := 5*first, first
	if front.Verified {
		// An operator that starts spreads its instances over the interval.
		if afterPass = interval; !delay.Sleep(ctx, rand.N(interval), nil) {
			return
		}
	}
	var failingSince time.Time
	for {
		began, verdict := time.Now(), c.check(ctx, front)
		var wait time.Duration
		if verdict.Problem == "" {
			failingSince, afterFailure = time.Time{}, first
			wait, afterPass = min(afterPass, interval), min(8*afterPass, interval)
		} else {
			if failingSince.IsZero() {
				failingSince = began
			}
			wait, afterFailure = afterFailure, max(first, min(2*afterFailure, interval/5))
		}
		if ctx.Err() == nil && (verdict.Problem == "" || time.Since(failingSince) > c.options.Patience) {
			p.publish(verdict)
		}
		// The jitter parts the instances of a set, which all become ready at once.
		if !delay.Sleep(ctx, wait-rand.N(wait/4+1), nil) {
			return
		}
	}
}

func (c *Cards) check(ctx context.Context, front Front) Verdict {
	report, err := check.Run(ctx, front.ServiceURL, check.Options{Cheap: true, PublicURL: front.PublicURL, Transport: c.transport})
	if err != nil {
		return Verdict{Problem: err.Error()}
	}
	failed := report.With(check.Failed)
	if len(failed) == 0 {
		return Verdict{Digest: report.CardDigest, Refused: len(report.With(check.Skipped)) > 0}
	}
	// The detail stays out of the status: it may change with each attempt, and it quotes whatever answered.
	first := failed[0]
	c.log.V(1).Info("A card's check failed", "url", front.ServiceURL, "problem", first.Problem, "detail", first.Detail)
	return Verdict{Digest: report.CardDigest, Problem: fmt.Sprintf("%s, %s: %s", first.Interface, first.Subject, first.Problem)}
}
