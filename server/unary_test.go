package server

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/testing/protocmp"
	"google.golang.org/protobuf/types/known/timestamppb"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/enginetest"
	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/worker"
	"github.com/tarry/tarry/worker/process"
)

func TestTranslateText(t *testing.T) {
	ts := serve(t, Config{})
	out, err := ts.TranslateText(ts.ctx, &tarryv1.TranslateTextRequest{Id: "x", Text: "Hi. Bye.", Target: "fr"})
	if err != nil || out.GetId() != "x" || out.GetText() != "HI. BYE." || out.GetTarget() != "fr" || out.GetModel() != "m" {
		t.Errorf("got %v, %v", out, err)
	}
}

func TestTranslateTextFailsWithACodeAndTheReason(t *testing.T) {
	ts := serve(t, Config{MaxTextBytes: 10})
	for _, c := range []struct {
		text, target string
		code         codes.Code
		reason       tarryv1.ErrorReason
	}{
		{"Hi", "", codes.InvalidArgument, invalid},
		{"Hi", "ja", codes.InvalidArgument, unsupported},
		{"Hello, world", "de", codes.InvalidArgument, tooLarge},
		{"refuse", "de", codes.Internal, engineFailed},
	} {
		_, err := ts.TranslateText(ts.ctx, &tarryv1.TranslateTextRequest{Text: c.text, Target: c.target})
		st := status.Convert(err)
		if st.Code() != c.code || len(st.Details()) != 1 || st.Details()[0].(*tarryv1.Error).GetReason() != c.reason {
			t.Errorf("%+v: %v, %v", c, err, st.Details())
		}
	}
}

func TestCancellingACallWithdrawsItsSentences(t *testing.T) {
	ts, fake := serveFakeEngine(t, oneSlot, Config{})
	occupy(t, ts.open(), fake)
	ctx, cancel := context.WithCancel(ts.ctx)
	done := make(chan error)
	go func() {
		_, err := ts.TranslateText(ctx, &tarryv1.TranslateTextRequest{Text: "Hi", Target: "de"})
		done <- err
	}()
	ts.untilWaiting(1)
	cancel()
	if err := <-done; status.Code(err) != codes.Canceled {
		t.Error(err)
	}
	ts.untilWaiting(0)
}

func TestStatusAndLanguages(t *testing.T) {
	ts, fake := serveFakeEngine(t, enginetest.Ready, Config{MaxQueued: 77, MaxMemoryBytes: 1 << 30})
	s := ts.open()
	occupy(t, s, fake)
	occupy(t, s, fake)
	s.submit(-1, "a")
	s.submit(5, "b")
	s.sync()

	want := &tarryv1.GetStatusResponse{
		Waiting: 2, WaitingUrgent: 1, Running: 2, Streams: 2, HeldBytes: 10,
		TranslatedUrgent: &tarryv1.Tally{}, TranslatedOther: &tarryv1.Tally{}, // present even when empty
		Workers: []*tarryv1.Worker{{Name: "server.test", Live: true, Slots: 2, BusySlots: 2, Models: []string{"m"}}},
		Limits: &tarryv1.Limits{
			MaxTextBytes: 128 << 10, StreamWindow: 4096, StreamWindowBytes: 4 << 20,
			MaxQueued: 77, MaxQueuedBytes: 256 << 20, MaxStreams: 1024, KeyParallel: 4, KeyWaiting: 64,
			MaxMemoryBytes: 1 << 30, MaxTerms: 1000, MaxTermsBytes: 64 << 10,
		},
	}
	got := ts.status()
	want.MemoryBytes = max(got.GetMemoryBytes(), quota.CallBytes) // It has at least the stream's.
	want.Started = timestamppb.New(ts.server.started)
	if diff := cmp.Diff(want, got, protocmp.Transform()); diff != "" {
		t.Error(diff)
	}

	languages, err := ts.ListLanguages(ts.ctx, &tarryv1.ListLanguagesRequest{})
	pairs := []*tarryv1.LanguagePair{{Source: "en", Target: "de", Models: []string{"m"}}, {Source: "en", Target: "fr", Models: []string{"m"}}}
	if diff := cmp.Diff(pairs, languages.GetPairs(), protocmp.Transform()); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestCallsAreLoggedWithoutTheirText(t *testing.T) {
	core, logs := observer.New(zap.DebugLevel)
	engine, _ := process.New(process.Config{Command: enginetest.UppercaseEngine(), Logger: zap.New(core)})
	ts := serve(t, Config{Logger: zap.New(core), Engines: []worker.Engine{engine}})
	for _, text := range []string{"secret", "refuse secret", "babble secret"} {
		_, _ = ts.TranslateText(ts.ctx, &tarryv1.TranslateTextRequest{Id: text, Text: text, Target: "de"})
	}
	if n := logs.FilterField(zap.String("grpc.method", "TranslateText")).Len(); n != 3 {
		t.Errorf("%d calls were logged", n)
	}
	for _, entry := range logs.All() {
		if line := fmt.Sprint(entry.Message, entry.ContextMap()); strings.Contains(strings.ToLower(line), "secret") {
			t.Errorf("logged: %s", line)
		}
	}
}

func TestAPanicEndsOnlyItsStreamAndIsNotShown(t *testing.T) {
	s := &Server{cfg: DefaultConfig()}
	err := <-s.spawn(func() error { panic("secret") })
	if status.Code(err) != codes.Internal || strings.Contains(err.Error(), "secret") {
		t.Error(err)
	}
}
