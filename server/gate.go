package server

import (
	"context"

	"google.golang.org/grpc/health/grpc_health_v1"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/server/internal/admission"
	"github.com/tarry/tarry/server/internal/request"
)

const (
	// otherFieldsBytes is more than a valid message has beside its text. A term's tags and lengths take at most 12 bytes.
	otherFieldsBytes = 4<<10 + request.MaxTermsBytes + 12*request.MaxTerms
	// messageSlackBytes is how far a message may exceed the longest text and still get
	// a TOO_LARGE of its own. Past that, the stream ends.
	messageSlackBytes = 4 << 20
)

func (s *Server) newGate() *admission.Gate {
	return &admission.Gate{
		Resources:         s.resources,
		Identify:          s.identify,
		UsualMessageBytes: s.cfg.MaxTextBytes + otherFieldsBytes,
		MaxMessageBytes:   s.cfg.MaxTextBytes + messageSlackBytes,
		Timeout:           s.cfg.SendTimeout,
	}
}

// identify says whom a call from outside the process is charged to.
func (s *Server) identify(ctx context.Context, method string) admission.Caller {
	isHealth := isMethodOf(method, &grpc_health_v1.Health_ServiceDesc)
	key, err := s.apiKeyOf(ctx)
	if err != nil {
		return admission.Caller{Owner: quota.Anonymous, Class: quota.Status, IsRefused: !isHealth}
	}
	caller := admission.Caller{Owner: clientOf(key).Owner(), Class: quota.Call}
	switch {
	case isHealth, method == tarryv1.TranslationService_GetStatus_FullMethodName, method == tarryv1.TranslationService_ListLanguages_FullMethodName:
		caller.Class = quota.Status
	case method == tarryv1.TranslationService_Translate_FullMethodName:
		caller.Class = quota.Stream
	}
	return caller
}
