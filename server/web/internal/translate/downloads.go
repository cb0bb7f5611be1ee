package translate

import (
	"container/list"
	"crypto/rand"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/quota"
)

const (
	downloadTTL = 30 * time.Minute
	// downloadBytes is the memory of a download, apart from its content.
	downloadBytes = 1 << 10
)

// Downloads holds translated files in memory, under secrets that cannot be guessed.
type Downloads struct {
	mu       sync.Mutex
	bySecret map[string]*download
	byOwner  map[*quota.Share]*list.List // of secrets, the oldest first
}

type download struct {
	name, content string
	expiry        *time.Timer
	share         *quota.Share
	grant         quota.Grant
	element       *list.Element // in its owner's list
}

func newDownloads() *Downloads {
	return &Downloads{bySecret: make(map[string]*download), byOwner: make(map[*quota.Share]*list.List)}
}

// Add keeps a file for downloadTTL, and returns its secret. To make room, it removes the oldest
// files of the same share. The newest is always kept, since its translation has been paid for.
func (d *Downloads) Add(share *quota.Share, name, content string) string {
	secret := rand.Text() + path.Ext(name)
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.byOwner[share] == nil {
		d.byOwner[share] = list.New()
	}
	own, bytes := d.byOwner[share], downloadBytes+len(content)
	grant, err := share.Take(quota.Patient, bytes)
	for err != nil && own.Len() > 0 {
		d.remove(own.Front().Value.(string))
		grant, err = share.Take(quota.Patient, bytes)
	}
	if err != nil {
		grant = share.Force(bytes)
	}
	expiry := time.AfterFunc(downloadTTL, func() { d.Remove(secret) })
	d.bySecret[secret] = &download{name: name, content: content, expiry: expiry, share: share, grant: grant, element: own.PushBack(secret)}
	return secret
}

// Remove drops the file that has the secret, if there is one.
func (d *Downloads) Remove(secret string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.remove(secret)
}

// remove needs the lock.
func (d *Downloads) remove(secret string) {
	if file := d.bySecret[secret]; file != nil {
		file.expiry.Stop()
		file.share.Release(file.grant)
		d.byOwner[file.share].Remove(file.element)
		delete(d.bySecret, secret)
	}
}

// A Download is a file that is being served.
type Download struct {
	Name, Owner string
	Content     *io.SectionReader
}

// SetHeaders describes the file. Whatever it holds, a browser must not show it as a page of this origin.
func (d Download) SetHeaders(header http.Header) {
	header.Set("Content-Type", document.FormatOf(d.Name).MediaType())
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": d.Name}))
}

// Open returns the file that has the secret.
func (d *Downloads) Open(secret string) (_ Download, ok bool) {
	file := d.find(secret)
	if file == nil {
		return Download{}, false
	}
	content := io.NewSectionReader(downloadReader{d, secret}, 0, int64(len(file.content)))
	return Download{Name: file.name, Owner: file.share.Owner(), Content: content}, true
}

func (d *Downloads) find(secret string) *download {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.bySecret[secret]
}

// A downloadReader looks its file up for each read, so that a slow client cannot keep a removed one in memory.
type downloadReader struct {
	downloads *Downloads
	secret    string
}

func (r downloadReader) ReadAt(p []byte, offset int64) (int, error) {
	file := r.downloads.find(r.secret)
	if file == nil {
		return 0, fs.ErrNotExist
	}
	return strings.NewReader(file.content).ReadAt(p, offset)
}

// Clear drops all files, and stops their timers.
func (d *Downloads) Clear() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for secret := range d.bySecret {
		d.remove(secret)
	}
}
