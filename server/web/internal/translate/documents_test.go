package translate

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/codes"
	grpcstatus "google.golang.org/grpc/status"

	"github.com/tarry/tarry/internal/quota"
)

// addDone adds a document whose translation has just ended.
func (d *Documents) addDone(share *quota.Share, id, content string) Handle {
	doc := &backgroundDocument{Handle: Handle{ID: id, Key: "key"}, owner: share.Owner(), cancel: func(error) {}}
	d.mu.Lock()
	d.add(doc)
	d.mu.Unlock()
	d.end(doc, DocumentStatus{}, d.downloads.Add(share, "a.txt", content))
	return doc.Handle
}

// room is checkRoom under the lock, which the timers of expiry take too.
func (d *Documents) room(owner string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.checkRoom(owner)
}

func TestEndedDocumentsAreBoundedAndExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, pool := newDocuments(newDownloads()), quota.NewPool(1<<20)
		defer d.Close()
		var last Handle
		for i := range maxDocuments {
			if err := d.room("ann"); err != nil {
				t.Fatalf("document %d: %v", i, err)
			}
			last = d.addDone(pool.Share("ann"), strconv.Itoa(i), "text")
		}
		time.Sleep(downloadTTL - 1)
		synctest.Wait()
		if _, err := d.Status("ann", last); err != nil || d.room("ann") == nil || d.room("bob") != nil {
			t.Errorf("before the expiry: %v, and the room is %v", err, d.room("ann"))
		}
		time.Sleep(time.Nanosecond)
		synctest.Wait()
		if _, err := d.Status("ann", last); !errors.Is(err, errNoDocument) || d.room("ann") != nil || pool.Used() != 0 {
			t.Errorf("after it: %v, and %d bytes are charged", err, pool.Used())
		}
	})
}

func TestADocumentIsServedToOneRequestAtATimeAndSaysIfItWasEvicted(t *testing.T) {
	d, share := newDocuments(newDownloads()), quota.NewPool(10_000).Share("")
	defer d.Close()
	older := d.addDone(share, "older", strings.Repeat("a", 6000))
	newer := d.addDone(share, "newer", strings.Repeat("a", 6000))
	if status, err := d.Status("", older); err != nil || !errors.Is(status.Err, errEvicted) {
		t.Errorf("got %+v, %v", status, err)
	}
	_, _, first := d.beginDownload("", newer, http.Header{})
	_, _, second := d.beginDownload("", newer, http.Header{})
	if first != nil || !errors.Is(second, errNoDocument) {
		t.Errorf("got %v, and then %v", first, second)
	}
}

// A brokenWriter is the answer to a client that has gone.
type brokenWriter struct{ http.ResponseWriter }

func (brokenWriter) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func TestABrokenDownloadMayBeRepeated(t *testing.T) {
	d, pool := newDocuments(newDownloads()), quota.NewPool(1<<20)
	defer d.Close()
	h, second := d.addDone(pool.Share(""), "id", "Hallo"), httptest.NewRecorder()
	err := errors.Join(d.Serve(brokenWriter{httptest.NewRecorder()}, "", h), d.Serve(second, "", h))
	if err != nil || second.Body.String() != "Hallo" || second.Header().Get("Content-Length") != "5" {
		t.Errorf("the second download has %q and %v; the error is %v", second.Body, second.Header(), err)
	}
	if err := d.Serve(httptest.NewRecorder(), "", h); !errors.Is(err, errNoDocument) || pool.Used() != 0 {
		t.Errorf("the third gives %v, and %d bytes are charged", err, pool.Used())
	}
}

func TestADocumentIsRetriedOnlyForAStreamAndOnlyUntilItsTimeout(t *testing.T) {
	const timedOut = "the document was not translated within 24 hours"
	full := grpcstatus.Error(codes.ResourceExhausted, "full")
	for name, c := range map[string]struct {
		takes    time.Duration
		hasBegun bool
		err      error
		want     string
		wantTime time.Duration
	}{
		"just in time":    {takes: documentTimeout - 1, hasBegun: true, wantTime: documentTimeout - 1},
		"too slow":        {takes: documentTimeout + 1, hasBegun: true, want: timedOut, wantTime: documentTimeout},
		"never admitted":  {takes: time.Hour, err: full, want: timedOut, wantTime: documentTimeout},
		"refused halfway": {takes: time.Hour, hasBegun: true, err: full, want: "full", wantTime: time.Hour},
		"a revoked key":   {takes: time.Hour, err: grpcstatus.Error(codes.Unauthenticated, "revoked"), want: "revoked", wantTime: time.Hour},
	} {
		synctest.Test(t, func(t *testing.T) {
			start, got := time.Now(), ""
			err := runUnattended(t.Context(), func(ctx context.Context) (bool, error) {
				select {
				case <-ctx.Done():
					return c.hasBegun, ctx.Err()
				case <-time.After(c.takes):
					return c.hasBegun, c.err
				}
			})
			if err != nil {
				got = err.Error()
			}
			if got != c.want || time.Since(start) != c.wantTime {
				t.Errorf("%s: got %q after %v, want %q after %v", name, got, time.Since(start), c.want, c.wantTime)
			}
		})
	}
}
