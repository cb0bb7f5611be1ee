package translate

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	grpcstatus "google.golang.org/grpc/status"

	"github.com/tarry/tarry/internal/panics"
	"github.com/tarry/tarry/internal/warning"
	"github.com/tarry/tarry/server/web/internal/transport"
)

const (
	// MaxRunningDocuments bounds an owner's unfinished documents, each of which holds a stream.
	MaxRunningDocuments = 32
	// maxDocuments bounds all of an owner's documents, with those that have failed or await their download.
	maxDocuments = 256
	// documentTimeout bounds a translation, which has no connection whose end would cancel it.
	documentTimeout = 24 * time.Hour
	// documentRetry is how long a client that has too many documents is told to wait.
	documentRetry = 5 * time.Second
	// streamRetry is how often a document asks for a stream while the server has too many.
	streamRetry = time.Second
)

var (
	errNoDocument = transport.Errorf(http.StatusNotFound, "there is no such document; it may have been downloaded, or have expired")
	errTimedOut   = fmt.Errorf("the document was not translated within %v hours", documentTimeout.Hours())
	errStopping   = errors.New("the server is shutting down; upload the document again")
	errEvicted    = errors.New("the translation was dropped to make room for newer ones; download each document once it is done")
)

// Documents translates uploads in the background, and keeps each result for one download or for downloadTTL.
type Documents struct {
	downloads  *Downloads
	goroutines sync.WaitGroup

	mu      sync.Mutex
	byOwner map[string]map[string]*backgroundDocument // and then by ID
}

// A Handle names a document. Its key is a secret, so that clients who share an API key cannot read each other's documents.
type Handle struct{ ID, Key string }

// A DocumentStatus says how far a document has got.
type DocumentStatus struct {
	Sentences, Translated int
	Characters            int
	// Remaining is an estimate from the pace so far. It is zero until a sentence is translated.
	Remaining time.Duration
	// IsEnded is true once the document has failed with Err, or can be downloaded.
	IsEnded  bool
	Err      error
	Warnings []warning.Warning
}

// A backgroundDocument's fields are guarded by the lock of its [Documents], except for translated.
type backgroundDocument struct {
	Handle
	owner      string
	started    time.Time
	cancel     context.CancelCauseFunc
	translated atomic.Int64
	status     DocumentStatus // without Translated and Remaining

	expiry        *time.Timer // is set once it has ended
	download      string      // the secret of its file, once it has one
	isDownloading bool
}

func newDocuments(downloads *Downloads) *Documents {
	return &Documents{downloads: downloads, byOwner: make(map[string]map[string]*backgroundDocument)}
}

// Start begins to translate an upload, and takes over its request's memory. It calls onSuccess before the document can be downloaded.
func (d *Documents) Start(u *Upload, onSuccess func(characters int)) (Handle, error) {
	doc := &backgroundDocument{
		Handle: Handle{ID: randomHex(16), Key: randomHex(32)}, owner: u.r.Owner(), started: time.Now(),
		status: DocumentStatus{Sentences: u.Doc.Len(), Characters: u.characters()},
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.checkRoom(doc.owner); err != nil {
		return Handle{}, err
	}
	d.add(doc)

	ctx, charge := u.r.Detach()
	ctx, doc.cancel = context.WithCancelCause(ctx)
	status := doc.status
	d.goroutines.Go(func() {
		defer doc.cancel(nil)
		var download string
		download, status.Warnings, status.Err = d.translate(ctx, u, &doc.translated)
		charge.Release()
		if status.Err == nil {
			onSuccess(status.Characters)
		}
		d.end(doc, status, download)
	})
	return doc.Handle, nil
}

func randomHex(bytes int) string {
	random := make([]byte, bytes)
	_, _ = rand.Read(random) // It never fails.
	return fmt.Sprintf("%X", random)
}

// add needs the lock.
func (d *Documents) add(doc *backgroundDocument) {
	if d.byOwner[doc.owner] == nil {
		d.byOwner[doc.owner] = make(map[string]*backgroundDocument)
	}
	d.byOwner[doc.owner][doc.ID] = doc
}

// checkRoom needs the lock.
func (d *Documents) checkRoom(owner string) error {
	running := 0
	for _, doc := range d.byOwner[owner] {
		if !doc.status.IsEnded {
			running++
		}
	}
	full := &transport.Error{Status: http.StatusTooManyRequests, RetryAfter: documentRetry}
	switch {
	case running >= MaxRunningDocuments:
		full.Message = fmt.Sprintf("%d documents are being translated already, which is the limit", running)
	case len(d.byOwner[owner]) >= maxDocuments:
		full.Message = fmt.Sprintf("%d documents have not been downloaded and have not expired, which is the limit", maxDocuments)
	default:
		return nil
	}
	return full
}

// translate returns the secret of the translated file.
func (d *Documents) translate(ctx context.Context, u *Upload, translated *atomic.Int64) (download string, warnings []warning.Warning, err error) {
	defer panics.Recover(u.r.Logger(), func() { err = panics.ErrInternal })
	if u.IsSameLanguage && u.Doc.Len() > 0 {
		// An unchanged file would pass for a translation. The message starts as DeepL's does, since clients may look for that.
		return "", nil, transport.BadRequest("Source and target language are both %s, so there is nothing to translate", u.Request.Source)
	}
	var content string
	err = runUnattended(ctx, func(ctx context.Context) (hasBegun bool, err error) {
		content, warnings, err = u.translate(ctx, func() { translated.Add(1) })
		return translated.Load() > 0, err
	})
	if err != nil {
		return "", nil, err
	}
	return d.downloads.Add(u.r.Resources.Downloads.Share(u.r.Owner()), u.OutputName, content), warnings, nil
}

// runUnattended gives a translation documentTimeout. While the server has no room for its stream,
// it tries again, since no client is there to do that.
func runUnattended(ctx context.Context, translate func(context.Context) (hasBegun bool, err error)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, documentTimeout, errTimedOut)
	defer cancel()
	for ctx.Err() == nil {
		hasBegun, err := translate(ctx)
		if err == nil {
			return nil
		}
		isRefused := !hasBegun && grpcstatus.Code(err) == codes.ResourceExhausted
		if !isRefused && ctx.Err() == nil {
			return transport.AsError(err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(streamRetry):
		}
	}
	return context.Cause(ctx)
}

func (d *Documents) end(doc *backgroundDocument, status DocumentStatus, download string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	status.IsEnded = true
	doc.status, doc.download = status, download
	doc.expiry = time.AfterFunc(downloadTTL, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.remove(doc)
	})
}

// remove drops a document that has ended. It needs the lock.
func (d *Documents) remove(doc *backgroundDocument) {
	doc.expiry.Stop()
	d.downloads.Remove(doc.download)
	delete(d.byOwner[doc.owner], doc.ID)
}

// find gives the same error for an unknown ID, another owner's document and a wrong key. It also
// notes if the document's file has been evicted. It needs the lock.
func (d *Documents) find(owner string, h Handle) (*backgroundDocument, error) {
	doc := d.byOwner[owner][h.ID]
	if doc == nil || subtle.ConstantTimeCompare([]byte(doc.Key), []byte(h.Key)) == 0 {
		return nil, errNoDocument
	}
	if doc.download != "" && d.downloads.find(doc.download) == nil {
		doc.download = ""
		doc.status.Err = errEvicted
	}
	return doc, nil
}

// Status returns the status of one of an owner's documents.
func (d *Documents) Status(owner string, h Handle) (DocumentStatus, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	doc, err := d.find(owner, h)
	if err != nil {
		return DocumentStatus{}, err
	}
	status := doc.status
	status.Translated = int(doc.translated.Load())
	if status.Translated > 0 {
		status.Remaining = time.Since(doc.started) / time.Duration(status.Translated) * time.Duration(status.Sentences-status.Translated)
	}
	return status, nil
}

// Serve answers with a document's file, and then forgets the document. If the answer cannot be written, it may be asked for again.
func (d *Documents) Serve(w http.ResponseWriter, owner string, h Handle) error {
	doc, file, err := d.beginDownload(owner, h, w.Header())
	if err != nil {
		return err
	}
	_, err = io.Copy(w, file.Content)
	if err == nil {
		err = http.NewResponseController(w).Flush()
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	doc.isDownloading = false
	if err == nil {
		d.remove(doc)
	}
	return nil
}

// beginDownload sets the answer's headers, and keeps other requests from downloading the document.
func (d *Documents) beginDownload(owner string, h Handle, header http.Header) (*backgroundDocument, Download, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	doc, err := d.find(owner, h)
	if err != nil {
		return nil, Download{}, err
	}
	file, isKept := d.downloads.Open(doc.download)
	switch {
	case !doc.status.IsEnded:
		return nil, file, transport.Errorf(http.StatusServiceUnavailable, "the document is not translated yet")
	case doc.status.Err != nil:
		return nil, file, transport.BadRequest("the document has failed: %v", doc.status.Err)
	case doc.isDownloading || !isKept:
		return nil, file, errNoDocument
	}
	doc.isDownloading = true
	file.SetHeaders(header)
	header.Set("Content-Length", strconv.FormatInt(file.Content.Size(), 10))
	AddWarnings(header, doc.status.Warnings)
	return doc, file, nil
}

// Cancel makes the unfinished documents fail, because the server is stopping.
func (d *Documents) Cancel() {
	d.forEach(func(doc *backgroundDocument) { doc.cancel(errStopping) })
}

// Close cancels the translations, waits for them, and drops all documents. Nothing may call Start from then on.
func (d *Documents) Close() {
	d.Cancel()
	d.goroutines.Wait()
	d.forEach(d.remove)
}

// forEach holds the lock while it calls f.
func (d *Documents) forEach(f func(*backgroundDocument)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, own := range d.byOwner {
		for _, doc := range own {
			f(doc)
		}
	}
}
