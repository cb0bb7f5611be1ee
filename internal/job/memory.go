package job

import (
	"sync"

	"github.com/tarry/tarry/client"
)

// A memory is one run's view of the job's translation memory. It has the run ask the server
// for a sentence only once, however many files contain it.
// lookUp, and complete with a failure, may run beside the other calls, which share one goroutine.
type memory struct {
	store store
	run   uint64
	// ignoreOlder has a full run translate again what other runs have stored.
	ignoreOlder bool
	unsaved     []memoryEntry

	mu        sync.Mutex
	requested map[sentenceKey]*translation // until they have failed or are in the store
}

// A translation is shared by all occurrences of a sentence. It is complete once the request
// for the first of them has its reply.
type translation struct {
	memoryEntry
	err error
	// isUpgraded says that the store has it without its sentence.
	isUpgraded   bool
	isCorrection bool
}

// lookUp returns a sentence's translation on a route. If isNew, the caller must complete it.
func (m *memory) lookUp(key sentenceKey, sentence string, r *route) (t *translation, isNew bool, err error) {
	terms := r.terms.digestFor(sentence)
	m.mu.Lock()
	defer m.mu.Unlock()
	if t := m.requested[key]; t != nil {
		return t, false, nil
	}
	stored, found, err := m.store.readMemory(key)
	// An untranslated sentence serves only the run that stored it, so each run asks for it once.
	usable := found && stored.madeByAnyOf(r.origin.Models) && stored.Terms == terms && (!stored.isUntranslated() || stored.Run == m.run)
	isNew = err == nil && (!usable || m.ignoreOlder && stored.Run != m.run)
	if isNew {
		t = &translation{memoryEntry: memoryEntry{key: key, Run: m.run, Models: []string{r.model}, Terms: terms}}
		m.requested[key] = t
	} else {
		t = &translation{memoryEntry: stored, isUpgraded: stored.Sentence == ""}
	}
	if !usable || t.isUpgraded {
		t.replaces = stored.Run
	}
	t.Source, t.Target, t.Sentence = r.origin.Source, r.target, sentence
	return t, isNew, err
}

// completeUpgraded has the translations from format version 1 saved again, now that their sentences are known.
func (m *memory) completeUpgraded(used []*translation) {
	for _, t := range used {
		if t.isUpgraded {
			m.unsaved = append(m.unsaved, t.memoryEntry)
		}
	}
}

// complete fills in a new translation from its reply.
func (m *memory) complete(t *translation, reply client.Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	t.Text, t.Warnings, t.err = reply.Text, warningsOf(reply), reply.Err
	if reply.Err == nil {
		m.unsaved = append(m.unsaved, t.memoryEntry)
	} else {
		delete(m.requested, t.key)
	}
}

// markSaved notes that the unsaved translations are now in the store.
func (m *memory) markSaved() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, saved := range m.unsaved {
		delete(m.requested, saved.key)
	}
	m.unsaved = nil
}
