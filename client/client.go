// Package client calls a Tarry server.
//
// It adds to the generated stubs what every streaming caller would otherwise write: a
// [Stream] stays inside the server's window, keeps part of it for urgent requests, and
// sends a request again when the server asks for that.
package client

import (
	"context"
	"math"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// A Client is safe for concurrent use.
type Client struct {
	stub tarryv1.TranslationServiceClient
}

// New returns a client that uses conn. The caller still owns conn.
func New(conn grpc.ClientConnInterface) *Client {
	return &Client{stub: tarryv1.NewTranslationServiceClient(conn)}
}

// A Request asks for the translation of one text.
type Request struct {
	// ID labels the request for [Stream.Cancel] and [Stream.Reprioritize], and comes
	// back in its reply. It may be empty or shared.
	ID string
	// Text is one sentence or more.
	Text string
	// Format says how Text is marked up. The default is plain text.
	Format tarryv1.Format
	// Source and Target are BCP 47 tags. The source "auto" is detected, and so is an empty
	// one if several are served.
	Source, Target string
	// Patience is how many later sentences each sentence lets in front. Below 0 is urgent.
	// Zero leaves it to the API key's default, if that has one, unless ExplicitPatience is set.
	Patience         int32
	ExplicitPatience bool
	// Timeout, unless zero, is how long the server may take.
	Timeout time.Duration
	// Model, unless empty, chooses among the models that serve the pair.
	Model string
	// NoCache has an engine translate every sentence, and keeps them out of the cache.
	NoCache bool
	// Key, unless empty, names the work that this request is a version of. Overlap decides
	// between the requests of a stream that share a key and a target.
	//
	// A request with a key is never sent again by itself, since it could then take the
	// place of a newer one. Its reply has the failure, with its RetryAfter.
	Key     string
	Overlap tarryv1.Overlap
	// Glossary, unless nil, has terms that the translation must use. They win over the server's.
	// The request fails if the server is too old to know of terms.
	Glossary Glossary
}

// A Reply answers one request.
type Reply struct {
	// ID is the request's.
	ID string
	// Index is the request's position among those that its stream accepted, from 0.
	Index uint64
	// Text is the translation.
	Text string
	// Source, Target and Model are what the server used.
	Source, Target, Model string
	// SameLanguage is true if the source is the target's own language, so that the text is as it was.
	SameLanguage bool
	// Warnings say what may be wrong with the translation, or with the request.
	Warnings []string
	// WarningCodes has the code of each of them. It is empty if the server is too old to give codes.
	WarningCodes []tarryv1.WarningCode
	// Queued is how long the request waited for an engine, and Ran how long it took then.
	Queued, Ran time.Duration
	// Err is an [*Error] if the request failed, else nil.
	Err error
}

// An Error is the failure of one request.
type Error struct {
	Reason  tarryv1.ErrorReason
	Message string
	// RetryAfter, unless zero, is when the same request may succeed.
	RetryAfter time.Duration
	// TextSpecific is true if the same request with other text may succeed.
	TextSpecific bool
	// NoWorker is true if the cause is that the server's fleet is empty.
	NoWorker bool
	// NotFetched is true if the cause is that the model could not be downloaded.
	NotFetched bool
}

func (e *Error) Error() string { return e.Message }

// Translate translates one text and waits for it. While the server asks for the request
// to be sent again it does so, until ctx or the request's timeout ends. A failure of the
// request itself is an [*Error].
func (c *Client) Translate(ctx context.Context, req Request) (Reply, error) {
	if err := req.check(); err != nil {
		return Reply{}, err
	}
	terms, err := req.terms()
	if err != nil {
		return Reply{}, err
	}
	for start := time.Now(); ; {
		out, err := c.stub.TranslateText(ctx, req.unary(time.Since(start), terms), anyReplySize())
		if err == nil {
			if err := checkTermsRead(terms, out); err != nil {
				return Reply{}, err
			}
			return replyOf(out), nil
		}
		failed := failureIn(err)
		if failed == nil {
			return Reply{}, err
		}
		if !req.worthResending(failed, time.Since(start)) {
			return Reply{}, failed
		}
		select {
		case <-time.After(failed.RetryAfter):
		case <-ctx.Done():
			return Reply{}, ctx.Err()
		}
	}
}

// anyReplySize lifts gRPC's limit. The server bounds its replies, by a limit of its own
// that may be higher.
func anyReplySize() grpc.CallOption { return grpc.MaxCallRecvMsgSize(math.MaxInt32) }

// failureIn returns the request's failure that a call's error carries, or nil.
func failureIn(err error) *Error {
	for _, detail := range status.Convert(err).Details() {
		if failed, ok := detail.(*tarryv1.Error); ok {
			return errorOf(failed)
		}
	}
	return nil
}

// Languages lists the pairs that the server translates.
func (c *Client) Languages(ctx context.Context) ([]*tarryv1.LanguagePair, error) {
	out, err := c.stub.ListLanguages(ctx, &tarryv1.ListLanguagesRequest{})
	return out.GetPairs(), err
}

// Status reports the server's queue, workers and limits.
func (c *Client) Status(ctx context.Context) (*tarryv1.GetStatusResponse, error) {
	return c.stub.GetStatus(ctx, &tarryv1.GetStatusRequest{})
}
