package client_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/enginetest"
	"github.com/tarry/tarry/server"
)

func withTerms(terms ...client.Term) client.Request {
	return client.Request{Text: "The queue.", Target: "de", Glossary: client.Terms(terms...)}
}

var queue = client.Term{Source: "queue", Target: "Reihe"}

func TestARequestBringsItsTerms(t *testing.T) {
	ctx, c := connect(t, enginetest.UppercaseEngine(), server.Config{})
	if r := must(c.Translate(ctx, withTerms(queue))); r.Text != "THE Reihe." {
		t.Errorf("reply = %+v", r)
	}
	stream := must(c.Stream(ctx))
	for want, req := range map[string]client.Request{
		"INVALID_REQUEST": withTerms(client.Term{Source: "caf\xe9"}),
		"TOO_LARGE":       withTerms(slices.Repeat([]client.Term{queue}, 20_000)...),
	} {
		if err := stream.Submit(ctx, req); reasonOf(err) != want {
			t.Errorf("Submit = %v, want %s", err, want)
		}
	}
	must(0, stream.Submit(ctx, withTerms(queue)))
	if r := must(stream.Recv()); r.Text != "THE Reihe." {
		t.Errorf("reply = %+v", r)
	}
}

// An oldConn removes from unary replies what a server from before glossaries would not have said.
type oldConn struct{ grpc.ClientConnInterface }

func (c oldConn) Invoke(ctx context.Context, method string, in, out any, options ...grpc.CallOption) error {
	err := c.ClientConnInterface.Invoke(ctx, method, in, out, options...)
	switch out := out.(type) {
	case *tarryv1.TranslateTextResponse:
		out.TermsRead = 0
	case *tarryv1.GetStatusResponse:
		out.Limits.MaxTerms, out.Limits.MaxTermsBytes = 0, 0
	}
	return err
}

func TestAServerThatIgnoresTermsIsNoticed(t *testing.T) {
	ctx, conn := dial(t, enginetest.UppercaseEngine(), server.Config{})
	c := client.New(oldConn{conn})
	must(c.Translate(ctx, withTerms()))
	_, unaryErr := c.Translate(ctx, withTerms(queue))
	for _, err := range []error{unaryErr, must(c.Stream(ctx)).Submit(ctx, withTerms(queue))} {
		if err == nil || !strings.Contains(err.Error(), "too old") {
			t.Errorf("got %v", err)
		}
	}
}
