package server

import (
	"errors"
	"io"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/access"
	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/server/internal/admission"
	"github.com/tarry/tarry/server/internal/budget"
	"github.com/tarry/tarry/server/internal/request"
)

type translateStream = tarryv1.TranslationService_TranslateServer

// Translate runs one goroutine that reads requests and one that writes replies. It does not wait
// for them to end, because only its own return unblocks a Recv or a Send.
func (s translationService) Translate(stream translateStream) error {
	key, err := s.apiKeyOf(stream.Context())
	if err != nil {
		return err
	}
	session, err := s.openStream(stream, clientOf(key))
	if err != nil {
		return err
	}
	defer session.Close()

	stalled := time.NewTimer(s.cfg.SendTimeout)
	stalled.Stop() // It runs only during a Send.
	reader := s.spawn(func() error { return read(stream, session) })
	writer := s.spawn(func() error { return s.write(stream, session, stalled) })
	for {
		select {
		case err := <-reader:
			if err != nil {
				return err
			}
		case err := <-writer:
			return admission.CauseOf(stream.Context(), err) // A late message ends both goroutines, and either may report first.
		case <-key.Revoked():
			return errRevoked
		case <-stalled.C:
			return status.Errorf(codes.DeadlineExceeded, "the client read no reply for %v", s.cfg.SendTimeout)
		}
	}
}

// openStream opens a stream's session. The HTTP port may say what its stream is for. If it does
// not, it is told at once that the stream was admitted, so that it can accept a WebSocket.
func (s *Server) openStream(stream translateStream, client budget.Client) (*request.Session, error) {
	ctx := stream.Context()
	if !isInside(ctx) {
		return s.open(client, quota.Stream)
	}
	if intent, ok := access.IntentOf(ctx); ok {
		client.Prepay = intent.Characters
		return s.open(client, quota.ClassOf(intent.Patience))
	}
	session, err := s.open(client, quota.Stream)
	if err == nil {
		_ = stream.SendHeader(nil) // If it fails, so does the first Recv.
	}
	return session, err
}

// spawn runs f on a goroutine, and sends its error on the channel. It turns a panic into an
// error, because the recovery interceptor cannot catch one on another goroutine.
func (s *Server) spawn(f func() error) <-chan error {
	done := make(chan error, 1)
	go func() { done <- s.recovering(f) }()
	return done
}

// read passes the client's messages to the session. It returns nil at a half-close.
func read(stream translateStream, session *request.Session) error {
	for {
		in, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			session.CloseSend()
			return nil
		}
		if err != nil {
			return err
		}
		switch action := in.GetAction().(type) {
		case *tarryv1.TranslateRequest_Submit:
			if err := session.Submit(stream.Context(), action.Submit); err != nil {
				return statusOf(err)
			}
		case *tarryv1.TranslateRequest_Cancel:
			session.Cancel(action.Cancel.GetId())
		case *tarryv1.TranslateRequest_Reprioritize:
			session.Reprioritize(action.Reprioritize.GetId(), action.Reprioritize.GetPatience())
		}
	}
}

// write sends the session's replies. It returns nil after the last.
func (s *Server) write(stream translateStream, session *request.Session, stalled *time.Timer) error {
	for {
		reply, err := session.Next(stream.Context())
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return statusOf(err)
		}
		stalled.Reset(s.cfg.SendTimeout)
		err = stream.Send(reply)
		stalled.Stop()
		if err != nil {
			return err
		}
	}
}
