package apertium

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/tarry/tarry/internal/child"
	"github.com/tarry/tarry/internal/panics"
	"github.com/tarry/tarry/worker"
)

const (
	// startTimeout bounds the loading of the dictionaries.
	startTimeout  = 2 * time.Minute
	maxReplyBytes = 4 << 20
)

// A pipeline is one run of a mode's programs. It answers in order, one batch at a time.
type pipeline struct {
	in      io.Writer
	replies *bufio.Reader
}

// runPipeline starts the script, calls ready once it has answered, and returns why it ended.
func runPipeline(ctx context.Context, script string, ready func(*pipeline)) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	// The arguments turn off the marks on unknown words, and give the tagger no option.
	cmd := child.Command(ctx, "sh", "-c", script, "apertium", "-n", "")
	cmd.Env = append(cmd.Environ(), "LC_ALL=C.UTF-8")
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	stdout, stdoutSink := io.Pipe()
	var stderr child.Tail
	started := false
	cmd.Stdout, cmd.Stderr = stdoutSink, &stderr

	var wg sync.WaitGroup
	wg.Go(func() {
		timer := time.AfterFunc(startTimeout, func() { stop(fmt.Errorf("it gave no answer for %v", startTimeout)) })
		defer timer.Stop()
		p := &pipeline{stdin, bufio.NewReaderSize(stdout, maxReplyBytes)}
		err := panics.Catch(func() error {
			// If there is no answer, the pipeline's exit or the timer gives the cause.
			started = p.exchange([]string{"1"}, func(int, string) error { return nil }) == nil
			if started {
				ready(p)
			}
			return nil
		})
		if err != nil {
			stop(err)
		}
	})
	// Closing the pipe keeps a reply that nobody reads from blocking child.Run.
	defer context.AfterFunc(ctx, func() { stdout.Close() })()

	stop(errors.Join(errors.New("it ended"), child.Run(cmd)))
	stdout.Close()
	wg.Wait()
	// Once the pipeline has started, its standard error may quote a user's text.
	if tail := stderr.String(); tail != "" && !started {
		return fmt.Errorf("%w: %s", context.Cause(ctx), tail)
	}
	return context.Cause(ctx)
}

// translate needs no context: the end of the run breaks its pipes.
func (p *pipeline) translate(_ context.Context, b *worker.Batch) error {
	texts := make([]string, len(b.Items))
	for i, item := range b.Items {
		texts[i] = item.Text
	}
	return p.exchange(texts, func(i int, translation string) error { return b.Answer(i, worker.Result{Text: translation}) })
}

// exchange sends the texts, and passes each reply to answer. It writes while it reads,
// since the pipes may hold less than a batch.
func (p *pipeline) exchange(texts []string, answer func(int, string) error) error {
	var input strings.Builder
	for _, text := range texts {
		input.WriteString(encode(text))
	}
	go io.WriteString(p.in, input.String()) //nolint:errcheck // It ends with the process, and then reading fails too.

	for i := range texts {
		reply, err := p.replies.ReadSlice(0)
		if err != nil {
			return fmt.Errorf("reading its answer: %w", err)
		}
		if err := answer(i, decode(string(reply))); err != nil {
			return err
		}
	}
	return nil
}
