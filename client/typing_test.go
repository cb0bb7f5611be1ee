package client_test

import (
	"errors"
	"io"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// A sentence is typed, on the real model, at ten letters for each translation of its first
// words. The pace follows the machine's, so that the outcome does not.
func TestWhileTypingOutrunsTheModelKeepLatestDeliversAndPreferNewDoesNot(t *testing.T) {
	const (
		start = "The committee met on Tuesday to discuss the budget,"
		whole = start + " and agreed to vote on it next week, after the mayor has seen the plans for the new bridge over the river."
	)
	address, stop := startTarry()
	defer stop()
	conn := must(grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials())))
	defer conn.Close()
	c, ctx := client.New(conn), t.Context()
	req := client.Request{Text: whole, Target: "de", Patience: -1, NoCache: true, Key: "box"}
	final := must(c.Translate(ctx, req)).Text
	req.Text = start
	gap := min(must(c.Translate(ctx, req)).Ran, must(c.Translate(ctx, req)).Ran) / 10

	typeUnder := func(policy tarryv1.Overlap) (delivered int) {
		stream := must(c.Stream(ctx))
		go func(req client.Request) {
			for n := len(start); n <= len(whole); n++ {
				req.Text, req.Overlap = whole[:n], policy
				must(0, stream.Submit(ctx, req))
				time.Sleep(gap)
			}
			must(0, stream.CloseSend())
		}(req)
		var shown client.Reply
		for reply, err := stream.Recv(); !errors.Is(err, io.EOF); reply, err = stream.Recv() {
			if must(reply, err).Err == nil {
				shown = reply
				delivered++
			}
		}
		t.Logf("%v: %d of %d updates delivered, typed %v apart", policy, delivered, len(whole)-len(start)+1, gap)
		if shown.Text != final {
			t.Errorf("%v ended on %q, want %q", policy, shown.Text, final)
		}
		return delivered
	}
	if preferNew, keepLatest := typeUnder(tarryv1.Overlap_OVERLAP_PREFER_NEW), typeUnder(tarryv1.Overlap_OVERLAP_KEEP_LATEST); keepLatest <= preferNew {
		t.Errorf("keep-latest delivered %d, and prefer-new %d", keepLatest, preferNew)
	}
}
