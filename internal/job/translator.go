package job

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/tarry/tarry/client"
	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/refusal"
)

// saveEvery is how many new translations are saved even if no file is finished, so that
// the end of a run costs a large file little.
const saveEvery = 256

// A translator finds the translation of each of an output's sentences: in the job's memory,
// or else from the server, which it asks once however many files have the sentence.
type translator struct {
	pass   *pass
	stream *client.Stream
	ready  chan *output // outputs that wait for nothing; nil only asks for a save

	mu      sync.Mutex
	asked   map[string]*question // by request id, until the answer is in the store
	learned []memo               // answers that are not
}

type question struct {
	memo
	waiters []place // nil once it is answered
}

// A place is one sentence of an output.
type place struct {
	out   *output
	index int
}

func newTranslator(p *pass, stream *client.Stream) *translator {
	return &translator{pass: p, stream: stream, ready: make(chan *output, maxGroup), asked: make(map[string]*question)}
}

func idOf(key sentenceKey) string { return hex.EncodeToString(key[:]) }

// send asks for what the output lacks. The output is ready once that is answered.
func (t *translator) send(ctx context.Context, out *output) error {
	out.translations, out.left = make([]string, out.source.doc.Len()), 1 // the one is this call
	for i, sentence := range out.source.doc.Sentences() {
		key := keyOf(out.key.target, sentence)
		out.uses = append(out.uses, key[:]...)
		ask, err := t.lookUp(key, place{out, i})
		if ask {
			request := out.request
			request.ID, request.Text = idOf(key), sentence
			err = t.stream.Submit(ctx, request)
		}
		if _, refused := errors.AsType[*client.Error](err); refused {
			err = t.answer(client.Reply{ID: idOf(key), Err: err})
		}
		if errors.Is(err, io.EOF) { // the stream has broken, and receive knows why
			<-ctx.Done()
		}
		if err != nil {
			return err
		}
	}

	t.mu.Lock()
	out.left--
	ready := out.left == 0
	t.mu.Unlock()
	if ready {
		t.ready <- out
	}
	return nil
}

// lookUp fills the place, or has it wait. It reports whether the server must be asked.
func (t *translator) lookUp(key sentenceKey, at place) (ask bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	q := t.asked[idOf(key)]
	switch {
	case q == nil:
		m, found, err := t.pass.store.recall(key)
		if err != nil || found && (!t.pass.full || m.run == t.pass.id) {
			at.out.translations[at.index] = m.text
			return false, err
		}
		q, ask = &question{memo: memo{key: key, run: t.pass.id}}, true
		t.asked[idOf(key)] = q
	case q.waiters == nil:
		at.out.translations[at.index] = q.text
		return false, nil
	}
	q.waiters = append(q.waiters, at)
	at.out.left++
	return ask, nil
}

// receive takes the replies until the stream ends.
func (t *translator) receive() error {
	for {
		reply, err := t.stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = t.answer(reply)
		}
		if err != nil {
			return err
		}
	}
}

// answer gives a reply to those that wait for it. It fails if other sentences would too.
func (t *translator) answer(reply client.Reply) error {
	if reply.Err != nil && !refusal.OfOneText(reply) {
		return reply.Err
	}
	first, ready := t.record(reply)
	t.pass.update(func(r *tarryv1.Run) {
		if reply.Err == nil {
			r.SentencesTranslated++
		}
		for _, warning := range reply.Warnings {
			r.WarningCount++
			r.Warnings = report(r.GetWarnings(), first.out.source.path, func() string { return first.explain(warning) })
		}
	})
	for _, out := range ready {
		t.ready <- out
	}
	return nil
}

func (t *translator) record(reply client.Reply) (first place, ready []*output) {
	t.mu.Lock()
	defer t.mu.Unlock()
	q := t.asked[reply.ID]
	for _, at := range q.waiters {
		at.out.translations[at.index] = reply.Text
		if reply.Err != nil && at.out.err == nil {
			at.out.err = errors.New(at.explain(reply.Err.Error()))
		}
		if at.out.left--; at.out.left == 0 {
			ready = append(ready, at.out)
		}
	}
	first, q.text, q.waiters = q.waiters[0], reply.Text, nil

	if reply.Err != nil {
		delete(t.asked, reply.ID)
	} else if t.learned = append(t.learned, q.memo); len(t.learned) == saveEvery {
		ready = append(ready, nil)
	}
	return first, ready
}

func (at place) explain(message string) string {
	return fmt.Sprintf("%s, into %s: %s", at.out.source.at(at.index), at.out.key.target, message)
}

// nextGroup waits until there is something to write, and returns the outputs that are ready.
func (t *translator) nextGroup() (group []*output, more bool) {
	for {
		out, more := <-t.ready
		if out != nil {
			group = append(group, out)
		}
		if !more || len(t.ready) == 0 || len(group) == maxGroup {
			return group, more
		}
	}
}

// withLearned calls save with the answers that are not in the store yet.
func (t *translator) withLearned(save func([]memo) error) error {
	t.mu.Lock()
	learned := t.learned
	t.learned = nil
	t.mu.Unlock()

	if err := save(learned); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, m := range learned {
		delete(t.asked, idOf(m.key))
	}
	return nil
}
