package plugin

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/printers"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/internal/delay"
	"github.com/scanner-operator/scanner-operator/plugin/internal/remote"
	"github.com/scanner-operator/scanner-operator/plugin/internal/terminal"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/runtime/resolve"
)

const (
	watchInterval = 2 * time.Second
	barWidth      = 20
	clearScreen   = "\x1b[H\x1b[2J"
)

func (s *session) statusCommand() *cobra.Command {
	var key string
	var watch bool
	cmd := &cobra.Command{
		Use: "status [NAME | set/NAME]", Short: "Show the conditions, and how far each network is synced", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, object, err := s.find(cmd.Context(), args)
			if err != nil {
				return err
			}
			view := &statusView{session: s, cluster: c, key: key}
			if watch {
				return view.watch(cmd.Context(), object)
			}
			_, err = io.WriteString(s.Out, view.describe(cmd.Context(), object))
			return err
		},
	}
	addKeyFlag(cmd, &key)
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "Show it again whenever it changes")
	return cmd
}

type statusView struct {
	session *session
	cluster *cluster
	key     string
	// front is nil until one has been reached.
	front *remote.Front
}

// watch polls, since block heights are in no resource that could be watched.
func (v *statusView) watch(ctx context.Context, object client.Object) error {
	before, after := "", "\n"
	if printers.IsTerminal(v.session.Out) {
		before, after = clearScreen, ""
	}
	for shown := ""; ; {
		if text := v.describe(ctx, object); text != shown && ctx.Err() == nil {
			if _, err := io.WriteString(v.session.Out, before+text+after); err != nil {
				return err
			}
			shown = text
		}
		if !delay.Sleep(ctx, watchInterval, nil) {
			return nil
		}
		if err := v.cluster.get(ctx, object.GetName(), object); err != nil && ctx.Err() == nil {
			return err
		}
	}
}

func (v *statusView) describe(ctx context.Context, object client.Object) string {
	if set, ok := object.(*v1alpha1.ScannerNetworkSet); ok {
		facts := [][]string{{"Instances:", fmt.Sprint(set.Status.Instances)}}
		if wanted := resolve.Readers(set.Spec); wanted > 0 {
			facts = append(facts, []string{"Readers:", fmt.Sprintf("%d of %d serve", set.Status.Readers, wanted)})
		}
		return summary(v1alpha1.NetworkSetKind, set, set.Status.Progress, facts...) + networkStates(set) + orphans(set)
	}
	instance := object.(*v1alpha1.ScannerInstance)
	text := summary(v1alpha1.InstanceKind, instance, instance.Status.Progress,
		[]string{"URL:", instance.Status.URL}, []string{"Network set:", instance.Status.NetworkSet})
	// The conditions matter most just when no front answers.
	bars, err := v.syncBars(ctx, instance)
	if err != nil {
		return text + "\nNo sync progress: " + terminal.Safe(err.Error()) + "\n"
	}
	return text + "\n" + bars
}

func summary(kind string, object client.Object, progress v1alpha1.Progress, facts ...[]string) string {
	text := terminal.Table(append([][]string{{kind + ":", object.GetNamespace() + "/" + object.GetName()}}, facts...))
	if progress.ObservedGeneration != object.GetGeneration() {
		text += "\nThe operator has not taken up the latest spec yet.\n"
	}
	if len(progress.Conditions) == 0 {
		return text
	}
	table := [][]string{{"CONDITION", "STATUS", "REASON", "MESSAGE"}}
	for _, c := range progress.Conditions {
		table = append(table, []string{c.Type, string(c.Status), c.Reason, c.Message})
	}
	return text + "\n" + terminal.Table(table)
}

func networkStates(set *v1alpha1.ScannerNetworkSet) string {
	if len(set.Status.Networks) == 0 {
		return ""
	}
	table := [][]string{{"NETWORK", "STATE", "MESSAGE"}}
	for _, n := range set.Status.Networks {
		table = append(table, []string{n.Name, n.Reason, n.Message})
	}
	return "\n" + terminal.Table(table)
}

func orphans(set *v1alpha1.ScannerNetworkSet) string {
	if len(set.Status.OrphanedWatchlists) == 0 {
		return ""
	}
	table := [][]string{{"ORPHANED WATCHLIST", "INSTANCE", "RULES", "SINCE", "EXPIRES"}}
	for _, o := range set.Status.OrphanedWatchlists {
		table = append(table, []string{o.Tenant, o.Name, fmt.Sprint(o.Rules), moment(o.Since.Time), moment(o.Expires.Time)})
	}
	return "\n" + terminal.Table(table)
}

func moment(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.UTC().Format(time.RFC3339)
}

func (v *statusView) syncBars(ctx context.Context, instance *v1alpha1.ScannerInstance) (_ string, err error) {
	if v.front == nil {
		if v.front, err = v.session.front(ctx, v.cluster, instance, v.key); err != nil {
			return "", err
		}
	}
	var served struct{ Items []struct{ Slug string } }
	if err := v.front.Call(ctx, http.MethodGet, "/v1/networks", nil, &served); err != nil {
		return "", err
	}
	table := [][]string{{"NETWORK", "PROGRESS", "STATE", "BLOCK", "BEHIND", "LEFT"}}
	for _, n := range served.Items {
		var sync ops.SyncStatus
		if err := v.front.Call(ctx, http.MethodGet, "/v1/sync?chain="+url.QueryEscape(n.Slug), nil, &sync); err != nil {
			return "", err
		}
		table = append(table, syncRows(n.Slug, sync)...)
	}
	return terminal.Table(table), nil
}

// syncRows has a row for the network, and one for each backfill that is under way.
func syncRows(name string, sync ops.SyncStatus) [][]string {
	left := "-"
	if sync.SecondsLeft != nil && *sync.SecondsLeft > 0 {
		left = (time.Duration(*sync.SecondsLeft) * time.Second).String()
	}
	rows := [][]string{{name, bar(sync.Percent), sync.State, figure(sync.IndexedBlock), figure(sync.LagBlocks), left}}
	for _, stage := range sync.Backfills {
		if stage.BlocksLeft > 0 && stage.Blocks > 0 {
			done := 100 * (1 - float64(stage.BlocksLeft)/float64(stage.Blocks))
			rows = append(rows, []string{"  " + stage.Name, bar(&done), "", "", "", fmt.Sprintf("%d blocks", stage.BlocksLeft)})
		}
	}
	return rows
}

// bar rounds down, so that only what is complete looks so.
func bar(percent *float64) string {
	if percent == nil {
		return "[" + strings.Repeat(" ", barWidth) + "]    ?"
	}
	whole := int(min(max(*percent, 0), 100))
	filled := whole * barWidth / 100
	return fmt.Sprintf("[%s%s] %3d%%", strings.Repeat("#", filled), strings.Repeat("-", barWidth-filled), whole)
}

func figure(n *uint64) string {
	if n == nil {
		return "-"
	}
	return fmt.Sprint(*n)
}
