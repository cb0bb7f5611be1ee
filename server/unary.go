package server

import (
	"context"

	"google.golang.org/protobuf/types/known/timestamppb"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/server/internal/admission"
	"github.com/tarry/tarry/server/internal/request"
	"github.com/tarry/tarry/worker"
)

// translationService keeps the RPC methods out of Server's own API.
type translationService struct {
	tarryv1.UnimplementedTranslationServiceServer
	*Server
}

func (s translationService) TranslateText(ctx context.Context, in *tarryv1.TranslateTextRequest) (*tarryv1.TranslateTextResponse, error) {
	key, err := s.apiKeyOf(ctx)
	if err != nil {
		return nil, err
	}
	client := clientOf(key)
	patience, _ := client.Patience(in.Patience)
	class := quota.ClassOf(patience)
	if err := admission.Classify(ctx, class); err != nil {
		return nil, err
	}
	session, err := s.open(client, class)
	if err != nil {
		return nil, err
	}
	defer session.Close()

	submit := &tarryv1.Submit{
		Id:       in.GetId(),
		Text:     in.GetText(),
		Source:   in.GetSource(),
		Target:   in.GetTarget(),
		Patience: in.Patience,
		Timeout:  in.GetTimeout(),
		Model:    in.GetModel(),
		Key:      in.GetKey(),
		Overlap:  in.GetOverlap(),
		NoCache:  in.GetNoCache(),
		Format:   in.GetFormat(),
		Terms:    in.GetTerms(),
	}
	var reply *tarryv1.TranslateResponse
	err = s.whileAllowed(ctx, key, func() (err error) {
		if err := session.Submit(ctx, submit); err != nil {
			return statusOf(err)
		}
		reply, err = session.Next(ctx)
		return statusOf(err)
	})
	if err != nil {
		return nil, err
	}
	if failed := reply.GetError(); failed != nil {
		return nil, failureStatus(failed)
	}
	return &tarryv1.TranslateTextResponse{
		Id:       reply.GetId(),
		Text:     reply.GetText(),
		Source:   reply.GetSource(),
		Target:   reply.GetTarget(),
		Model:    reply.GetModel(),
		Warnings: reply.GetWarnings(),
		Queued:   reply.GetQueued(),
		Ran:      reply.GetRan(),

		WarningCodes: reply.GetWarningCodes(),
		TermsRead:    reply.GetTermsRead(),

		SourceConfidence: reply.GetSourceConfidence(),
		SameLanguage:     reply.GetSameLanguage(),
	}, nil
}

func (s translationService) ListLanguages(ctx context.Context, _ *tarryv1.ListLanguagesRequest) (*tarryv1.ListLanguagesResponse, error) {
	if _, err := s.apiKeyOf(ctx); err != nil {
		return nil, err
	}
	return &tarryv1.ListLanguagesResponse{Pairs: s.catalog.Pairs()}, nil
}

func (s translationService) GetStatus(ctx context.Context, _ *tarryv1.GetStatusRequest) (*tarryv1.GetStatusResponse, error) {
	key, err := s.apiKeyOf(ctx)
	if err != nil {
		return nil, err
	}

	queue, cache := s.pool.Stats(), s.pool.CacheStats()
	out := &tarryv1.GetStatusResponse{
		Waiting:       uint32(queue.Waiting),
		WaitingUrgent: uint32(queue.Urgent),
		Running:       uint32(queue.Running),
		Streams:       uint32(s.budget.Streams() + 1), // with this call, which no limit applies to
		HeldBytes:     uint64(s.budget.HeldBytes()),
		MemoryBytes:   uint64(s.resources.Held()),
		Draining:      s.requests.IsDraining(),
		CacheBytes:    uint64(cache.Bytes),
		CacheHits:     cache.Hits,

		TranslatedUrgent: s.metrics.urgent.tally(),
		TranslatedOther:  s.metrics.other.tally(),
		ApiKeyRequired:   s.cfg.keys != nil,
		Rights:           rightsOf(key),
		GlossaryDigest:   s.glossary.Load().Digest(),

		Started:             timestamppb.New(s.started),
		SentencesTranslated: s.pool.Translated(),
		Fetching:            pairsOf(s.pool.Fetching()),

		Limits: &tarryv1.Limits{
			MaxTextBytes:      uint64(s.cfg.MaxTextBytes),
			StreamWindow:      uint32(s.cfg.StreamWindow),
			StreamWindowBytes: uint64(s.cfg.StreamWindowBytes),
			MaxQueued:         uint32(s.cfg.MaxQueued),
			MaxQueuedBytes:    uint64(s.cfg.MaxQueuedBytes),
			MaxMemoryBytes:    uint64(s.cfg.MaxMemoryBytes),
			MaxStreams:        uint32(s.cfg.MaxStreams),
			CacheBytes:        uint64(s.cfg.CacheBytes),
			KeyParallel:       uint32(s.cfg.KeyParallel),
			KeyWaiting:        uint32(s.cfg.KeyWaiting),
			MaxTerms:          request.MaxTerms,
			MaxTermsBytes:     request.MaxTermsBytes,
		},
	}
	for _, engine := range s.pool.Status() {
		out.Workers = append(out.Workers, workerOf(engine))
	}
	return out, nil
}

// pairsOf returns the models' pairs, with their languages spelled as ListLanguages does.
func pairsOf(models []worker.Model) (pairs []*tarryv1.LanguagePair) {
	tags := make(lang.Cache)
	for _, m := range models {
		for _, p := range m.Pairs {
			// The pool has refused any offer whose tags do not parse.
			source, _ := tags.Parse(p.Source)
			target, _ := tags.Parse(p.Target)
			pairs = append(pairs, &tarryv1.LanguagePair{Source: source.String(), Target: target.String(), Models: []string{m.Name}})
		}
	}
	return pairs
}

func workerOf(engine worker.Status) *tarryv1.Worker {
	w := &tarryv1.Worker{
		Name:          engine.Name,
		Remote:        engine.Remote,
		Live:          engine.Live,
		Slots:         uint32(engine.Slots),
		ExpressSlots:  uint32(engine.ExpressSlots),
		ReservedSlots: uint32(engine.ReservedSlots),
		Backend:       engine.Backend,
		Kernel:        engine.Kernel,
		BusySlots:     uint32(engine.BusySlots),
		Restarts:      uint32(engine.Restarts),
	}
	for _, m := range engine.Models {
		w.Models = append(w.Models, m.Name)
	}
	return w
}
