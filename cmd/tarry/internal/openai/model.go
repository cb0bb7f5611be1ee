package openai

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tarry/tarry/worker"
)

// These make up the limit on an answer's tokens. Without one, a model that repeats itself
// would hold its call until its context is full.
const (
	baseTokens = 64
	// tokensPerByte allows for a target script that the model spells byte by byte.
	tokensPerByte = 3
	// reasoningTokens are added for a model that reasons before it answers.
	reasoningTokens = 4096
	// chatTemplateTokens allow for what a server puts around a message, such as a system prompt.
	chatTemplateTokens = 1024
)

// probeText is the sentence with which a server is checked.
const probeText = "Good morning."

// maxListedModels is the most of a server's models that an error names.
const maxListedModels = 20

// A model is one of the server's models, with what its check has shown of it.
type model struct {
	name    string
	reasons bool
	// OpenAI's reasoning models refuse max_tokens and a temperature. Ollama reads only max_tokens.
	refusesMaxTokens, refusesTemperature bool
	// contextTokens bounds a message and its answer together. It is zero unless the server lists it.
	contextTokens int
}

func (m model) request(message string, maxTokens int) chatRequest {
	r := chatRequest{Model: m.name, Messages: []chatMessage{{Role: "user", Content: message}}}
	switch {
	case m.contextTokens > 0 && chatTemplateTokens+len(message)+maxTokens > m.contextTokens:
		// vLLM refuses a limit that does not fit its context. Without one, it allows what does fit.
	case m.refusesMaxTokens:
		r.MaxCompletionTokens = maxTokens
	default:
		r.MaxTokens = maxTokens
	}
	if !m.refusesTemperature {
		r.Temperature = new(0.0)
	}
	return r
}

func (m model) maxTokens(item worker.Item) int {
	tokens := baseTokens + tokensPerByte*len(item.Text)
	for _, term := range item.Glossary.Terms() {
		tokens += len(term.Target)
	}
	if m.reasons {
		tokens += reasoningTokens
	}
	return tokens
}

// probeRequest returns a short request that has no user's text.
func (e *engine) probeRequest(m model) chatRequest {
	if m.refusesMaxTokens { // OpenAI may answer 400 if the limit is reached during the reasoning.
		return m.request(e.cfg.Prompt.probe, baseTokens+reasoningTokens)
	}
	return m.request(e.cfg.Prompt.probe, baseTokens)
}

// checkModel has the model translate a sentence, which proves the URL, the key and the name, and
// shows how the model must be asked. Its error may quote the server, which has seen no user's text here.
func (e *engine) checkModel(ctx context.Context, name string) (model, error) {
	ctx, cancel := withTimeout(ctx, e.cfg.StartTimeout)
	defer cancel()
	m, err := e.probe(ctx, model{name: name})
	if err != nil && kindOf(err) != badRequest && kindOf(err) != notFound {
		return m, withDetail(err)
	}

	listed := e.client.listModels(ctx)
	if i := slices.IndexFunc(listed, func(l listedModel) bool { return l.isNamed(name) }); i >= 0 {
		m.contextTokens = listed[i].MaxModelLen
		return m, withDetail(err)
	}
	// A server of one model, such as llama.cpp, answers to any name. One of many may have names that it does not list.
	if len(listed) == 1 || len(listed) > 1 && err != nil {
		missing := &callError{kind: notFound, summary: fmt.Sprintf("the server has no model %q", name)}
		return m, fmt.Errorf("%w; it has %s", missing, describeModels(listed))
	}
	return m, withDetail(err)
}

// probe sends the probe, and again without each field that the server refuses.
func (e *engine) probe(ctx context.Context, m model) (model, error) {
	for {
		reply, err := e.client.completeWithRetries(ctx, e.probeRequest(m), e.cfg.StartTimeout)
		failed, _ := errors.AsType[*callError](err)
		switch {
		case err == nil:
			m.reasons = m.refusesMaxTokens || reply.hasReasoning()
			return m, nil
		case failed != nil && failed.param == "max_tokens" && !m.refusesMaxTokens:
			m.refusesMaxTokens = true
		case failed != nil && failed.param == "temperature" && !m.refusesTemperature:
			m.refusesTemperature = true
		default:
			return m, err
		}
	}
}

// isNamed reports whether the model goes by the name. Ollama ignores case, and lists "name" as "name:latest".
func (l listedModel) isNamed(name string) bool {
	return strings.EqualFold(l.ID, name) || strings.EqualFold(l.ID, name+":latest") || slices.Contains(l.Aliases, name)
}

func describeModels(listed []listedModel) string {
	var names []string
	for _, l := range listed[:min(len(listed), maxListedModels)] {
		names = append(names, fmt.Sprintf("%.200q", l.ID))
	}
	if len(listed) > maxListedModels {
		names = append(names, fmt.Sprintf("and %d more", len(listed)-maxListedModels))
	}
	return strings.Join(names, ", ")
}
