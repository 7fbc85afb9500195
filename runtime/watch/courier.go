package watch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/scanner-operator/scanner-operator/internal/delay"
	"github.com/scanner-operator/scanner-operator/runtime/tenant"
)

// delivery is an alert that a webhook has yet to accept.
type delivery struct {
	firing
	Lane     string    `json:"lane"`
	Due      time.Time `json:"due"`
	Attempts int       `json:"attempts,omitempty"`
}

// laneOf names the queue of one tenant's deliveries to one URL. Each has a goroutine while it is not empty,
// so that a dead receiver holds up only its own.
func laneOf(r *Rule) string { return digest(r.Tenant, r.URL) }

const (
	webhookTimeout = 10 * time.Second
	giveUpAfter    = 72 * time.Hour
	longestRetry   = time.Hour
	// longestPause is the wait between tries at a receiver that takes nothing, however much is owed to it.
	longestPause = time.Minute
	// deadAfter is the run of refusals from which alerts that are past giveUpAfter get no try of their own.
	deadAfter = 4
	// A tenant has this many requests under way at most, and apart from those, to receivers that failed last time.
	healthySlots, failingSlots = 256, 16
)

type courier struct {
	*Watcher
	client  *http.Client
	reviews chan struct{}

	lanesMu sync.Mutex
	// start is set while run is at work.
	start func(name string, wake chan struct{})
	lanes map[string]chan struct{}
	slots map[slotKey]chan struct{}
}

type slotKey struct {
	tenant  string
	failing bool
}

func newCourier(w *Watcher) *courier {
	return &courier{
		Watcher: w, client: w.guard.Client(webhookTimeout), reviews: make(chan struct{}, 1),
		lanes: map[string]chan struct{}{}, slots: map[slotKey]chan struct{}{},
	}
}

func nudge(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// review has the stored queues looked through for lanes that should be running.
func (c *courier) review() { nudge(c.reviews) }

func (c *courier) run(ctx context.Context) {
	var wg sync.WaitGroup
	c.lanesMu.Lock()
	c.start = func(name string, wake chan struct{}) { wg.Go(func() { c.work(ctx, name, wake) }) }
	c.lanesMu.Unlock()
	c.repeat(ctx, time.Minute, func() <-chan struct{} { return c.reviews }, c.resume)
	c.lanesMu.Lock()
	c.start = nil
	c.lanesMu.Unlock()
	wg.Wait()
	c.client.CloseIdleConnections()
}

func (c *courier) resume(context.Context) error {
	return c.eachLane("", func(d *delivery) bool {
		if r, admitted := c.rule(d.Tenant, d.Alert.RuleID); admitted || r == nil {
			c.notify(d.Lane)
		}
		return true
	})
}

// eachLane visits the first delivery of each lane from a key on, until visit returns false.
func (w *Watcher) eachLane(from string, visit func(*delivery) bool) error {
	span := tenant.Prefix(prefixDelivery)
	for span.From = max(span.From, from); ; {
		_, d, err := w.first(span)
		if d == nil || !visit(d) {
			return err
		}
		span.From = tenant.Prefix(deliveriesOf(d.Lane)).End
	}
}

func (w *Watcher) first(span tenant.Span) (key string, d *delivery, err error) {
	err = tenant.Scan(w.store, span, func(k string, found *delivery) bool {
		key, d = k, found
		return false
	})
	return key, d, err
}

// notify tells lanes that they have work.
func (c *courier) notify(names ...string) {
	c.lanesMu.Lock()
	defer c.lanesMu.Unlock()
	for _, name := range names {
		if wake := c.lanes[name]; wake != nil {
			nudge(wake)
		} else if c.start != nil {
			c.lanes[name] = make(chan struct{}, 1)
			c.start(name, c.lanes[name])
		}
	}
}

// retire ends a lane, unless it was told of more work meanwhile.
func (c *courier) retire(name string, wake chan struct{}) bool {
	c.lanesMu.Lock()
	defer c.lanesMu.Unlock()
	select {
	case <-wake:
		return false
	default:
		delete(c.lanes, name)
		return true
	}
}

func (c *courier) work(ctx context.Context, name string, wake chan struct{}) {
	for failures := 0; ctx.Err() == nil; {
		key, d, err := c.first(tenant.Prefix(deliveriesOf(name)))
		var r *Rule
		admitted := false
		if d != nil {
			r, admitted = c.rule(d.Tenant, d.Alert.RuleID)
		}
		switch {
		case d == nil || (r != nil && !admitted):
			if err == nil && c.retire(name, wake) {
				return
			}
		case r == nil:
			err = c.store.WriteSoon(tenant.Changes{key: nil})
		case failures >= deadAfter && time.Since(d.Alert.Created) > giveUpAfter:
			// A dead receiver gets one try a minute, so a busier queue would otherwise grow for ever.
			c.log.Info("giving up on a webhook", "tenant", d.Tenant, "rule", r.ID, "alert", d.Alert.ID, "cause", "it keeps failing")
			err = c.store.WriteSoon(tenant.Changes{key: nil})
		case time.Now().Before(d.Due):
			delay.Sleep(ctx, time.Until(d.Due), wake)
		default:
			var taken bool
			if taken, err = c.attempt(ctx, key, d, r, failures > 0 || d.Attempts > 0); taken {
				failures = 0
			} else {
				failures++
				// The first few may be of one alert that the receiver chokes on, and those behind it need not wait.
				delay.Sleep(ctx, delay.Backoff(time.Second/8, longestPause, failures), nil)
			}
		}
		if err != nil {
			c.log.Error(err, "delivering alerts; trying again")
			delay.Sleep(ctx, longestPause, nil)
		}
	}
}

// attempt sends a delivery, and removes it or puts it back for later. A crash before that sends it once more.
func (c *courier) attempt(ctx context.Context, key string, d *delivery, r *Rule, failing bool) (taken bool, err error) {
	admission := c.admission(d.Tenant)
	if admission == nil {
		return false, nil
	}
	// The end of the grant ends a request under way, and the wait for a slot.
	running := ctx
	ctx, cancel := context.WithCancel(admission.lasts)
	defer cancel()
	defer context.AfterFunc(running, cancel)()
	slot := c.slot(slotKey{d.Tenant, failing})
	select {
	case slot <- struct{}{}:
	case <-ctx.Done():
		return false, nil
	}
	refusal := c.post(ctx, r, &d.Alert)
	<-slot
	changes := tenant.Changes{key: nil}
	switch {
	case refusal == nil:
	case ctx.Err() != nil:
		return false, nil // a stop is no failure, and leaves the delivery as it is
	case d.Attempts > 0 && time.Since(d.Alert.Created) > giveUpAfter:
		c.log.Info("giving up on a webhook", "tenant", d.Tenant, "rule", r.ID, "alert", d.Alert.ID, "cause", refusal.Error())
	default:
		d.Attempts++
		d.Due = time.Now().Add(delay.Backoff(time.Second, longestRetry, d.Attempts))
		changes[deliveryKey(d.Lane, d.Due, d.Alert.ID)] = d
	}
	return refusal == nil, c.store.WriteSoon(changes)
}

func (c *courier) slot(key slotKey) chan struct{} {
	c.lanesMu.Lock()
	defer c.lanesMu.Unlock()
	if c.slots[key] == nil {
		c.slots[key] = make(chan struct{}, map[bool]int{false: healthySlots, true: failingSlots}[key.failing])
	}
	return c.slots[key]
}

// post's errors hold no part of the URL but its host, since a path is often a webhook's only secret.
func (c *courier) post(ctx context.Context, r *Rule, alert *Alert) error {
	body, err := json.Marshal(alert)
	if err != nil {
		return err
	}
	signer, err := webhooks.NewWebhook(r.Secret)
	if err != nil {
		return err
	}
	now := time.Now()
	signature, err := signer.Sign(alert.ID, now, body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.URL, bytes.NewReader(body))
	if err != nil {
		return errors.Unwrap(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(webhooks.HeaderWebhookID, alert.ID)
	request.Header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(webhooks.HeaderWebhookSignature, signature)
	response, err := c.client.Do(request)
	if err != nil {
		return errors.Unwrap(err)
	}
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // only so that the connection can be used again
	_ = response.Body.Close()
	if response.StatusCode/100 != 2 {
		return errors.New("HTTP " + strconv.Itoa(response.StatusCode))
	}
	return nil
}
