package openai

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.uber.org/zap"
)

const (
	// The pause before a retry doubles from the first value to the second.
	firstRetryDelay = 250 * time.Millisecond
	maxRetryDelay   = 10 * time.Second
	// maxTransientFailures is how often a sentence's call may break. Only time bounds the calls to a busy server.
	maxTransientFailures = 6
	// maxRetryAfter bounds the pause that a server can ask for, so that a wrong header does not stop the engine for good.
	maxRetryAfter = time.Hour

	retryLogInterval = 10 * time.Second
)

// completeWithRetries calls until the server answers, or no further call can start within the timeout.
func (c *client) completeWithRetries(ctx context.Context, request chatRequest, timeout time.Duration) (choice, error) {
	ctx, cancel := withTimeout(ctx, timeout)
	defer cancel()
	delay := backoff.ExponentialBackOff{InitialInterval: firstRetryDelay, RandomizationFactor: 0.2, Multiplier: 2, MaxInterval: maxRetryDelay}
	for failures := 0; ; {
		reply, err := c.complete(ctx, request)
		failed, ok := errors.AsType[*callError](err)
		if !ok || !failed.isRetried() {
			return reply, err
		}
		if failed.kind == transient {
			failures++
		}
		next := time.Now().Add(delay.NextBackOff())
		if failures == maxTransientFailures || endsBefore(ctx, next) {
			return reply, err
		}
		c.warnRetry.Do(func() { c.log.Warn("a call to the language model is retried", zap.Error(err)) })
		if err := sleepUntil(ctx, next); err != nil {
			return reply, err
		}
	}
}

// A pause is the time for which a server has asked not to be called. It holds back every
// call, since a rate limit counts them all.
type pause struct {
	mu    sync.Mutex
	until time.Time
	cause *callError
}

// extend makes the pause last for at least d from now.
func (p *pause) extend(d time.Duration, cause *callError) {
	p.mu.Lock()
	defer p.mu.Unlock()
	until := time.Now().Add(d)
	if until.After(p.until) {
		p.until, p.cause = until, cause
	}
}

// wait blocks until the pause is over. It fails at once if that is after ctx's deadline.
func (p *pause) wait(ctx context.Context) error {
	for {
		p.mu.Lock()
		until, cause := p.until, p.cause
		p.mu.Unlock()
		switch {
		case !until.After(time.Now()):
			return nil
		case endsBefore(ctx, until):
			return fmt.Errorf("%s, and asks to be left for %v", cause.summary, time.Until(until).Round(time.Second))
		}
		if err := sleepUntil(ctx, until); err != nil {
			return err
		}
	}
}

// retryAfter reads a Retry-After header, which has seconds or a date. It returns zero for anything else.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 64); err == nil {
		return time.Duration(min(seconds, uint64(maxRetryAfter/time.Second))) * time.Second
	}
	if date, err := http.ParseTime(header); err == nil {
		return min(max(time.Until(date), 0), maxRetryAfter)
	}
	return 0
}

func endsBefore(ctx context.Context, t time.Time) bool {
	deadline, ok := ctx.Deadline()
	return ok && deadline.Before(t)
}

func sleepUntil(ctx context.Context, t time.Time) error {
	select {
	case <-time.After(time.Until(t)):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
