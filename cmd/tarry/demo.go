package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/sample"
)

const demoPhrase = "Where is the railway station?"

// The bulk job grows with the slots, so that most of it waits in the queue on a machine of any
// size. It stays inside a stream's default window.
const (
	demoSentencesPerSlot = 100
	minDemoSentences     = 400
	maxDemoSentences     = 4000
)

func newDemo() *cobra.Command {
	var o serverFlags
	var target string
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch an urgent sentence pass a bulk job",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return o.withInnerServer(cmd.Context(), cmd.ErrOrStderr(), func(c *client.Client) error {
				return demo(cmd.Context(), c, target, cmd.OutOrStdout())
			})
		},
	}
	cmd.Flags().StringVar(&target, "to", "de", "`language` to translate into")
	o.registerInner(cmd.Flags())
	return cmd
}

func demo(ctx context.Context, c *client.Client, target string, w io.Writer) error {
	phrase := client.Request{Text: demoPhrase, Source: "en", Target: target, NoCache: true}
	if _, err := c.Translate(ctx, phrase); err != nil { // This warms the engine up.
		return err
	}
	idle, err := c.Translate(ctx, phrase)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "On an idle server, %q takes %v: %q\n\n", demoPhrase, took(idle), idle.Text)

	size, err := demoSize(ctx, c)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.Stream(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "A bulk job of %d sentences starts, with patience %d.\n", size, bulkPatience)
	underWay := make(chan struct{})
	sent := make(chan error, 1)
	go func() { sent <- sendDemo(ctx, stream, phrase, size, underWay) }()
	if err := watchDemo(stream, size, underWay, w); err != nil {
		cancel()
		if sendErr := <-sent; errors.Is(err, io.EOF) { // The sender failed, and closed the stream.
			return sendErr
		}
		return err
	}
	return <-sent
}

// demoSize returns how many sentences the bulk job has.
func demoSize(ctx context.Context, c *client.Client) (int, error) {
	status, err := c.Status(ctx)
	size := 0
	for _, engine := range status.GetWorkers() {
		size += demoSentencesPerSlot * int(engine.GetSlots())
	}
	return min(max(size, minDemoSentences), maxDemoSentences), err
}

// sendDemo sends the bulk job and, once that is under way, the phrase twice.
func sendDemo(ctx context.Context, stream *client.Stream, phrase client.Request, size int, underWay <-chan struct{}) error {
	defer stream.CloseSend() //nolint:errcheck // Recv reports a broken stream.
	submit := func(id, text string, patience int32) error {
		request := phrase
		request.ID, request.Text, request.Patience = id, text, patience
		return stream.Submit(ctx, request)
	}
	sentences := sample.Sentences()
	for i := range size {
		if err := submit("bulk", sentences[i%len(sentences)], bulkPatience); err != nil {
			return err
		}
	}
	select {
	case <-underWay:
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := submit("patient", phrase.Text, bulkPatience); err != nil {
		return err
	}
	return submit("urgent", phrase.Text, -1)
}

// watchDemo prints the replies to the phrase, and closes underWay once a tenth of the job is done.
func watchDemo(stream *client.Stream, size int, underWay chan<- struct{}, w io.Writer) error {
	start := time.Now()
	var done, passed int
	latency := make(map[string]time.Duration)
	for range size + 2 {
		reply, err := stream.Recv()
		if err := cmp.Or(err, reply.Err); err != nil {
			return err
		}
		if reply.ID != "bulk" {
			latency[reply.ID] = took(reply)
			if reply.ID == "urgent" {
				passed = size - done
			}
			fmt.Fprintf(w, "  %-8s %8v, with %d bulk sentences unfinished: %q\n", reply.ID, took(reply), size-done, reply.Text)
			continue
		}
		done++
		if done == size/10 {
			fmt.Fprintf(w, "With %d done, the phrase is sent twice: as patient as the job, and urgent.\n\n", done)
			close(underWay)
		}
	}
	_, err := fmt.Fprintf(w, "\nThe urgent phrase passed %d sentences, and came back %.0f times sooner.\n"+
		"The job ran at %.0f sentences a second.\n",
		passed, float64(latency["patient"])/float64(latency["urgent"]), float64(size)/time.Since(start).Seconds())
	return err
}

func took(r client.Reply) time.Duration {
	const precision = 100 * time.Microsecond
	return max((r.Queued + r.Ran).Round(precision), precision)
}
