package web

import (
	"crypto/rand"
	"path"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// Translated files are kept for downloadLife. Past either bound, the oldest go sooner.
const (
	downloadLife     = 30 * time.Minute
	maxDownloads     = 4096
	maxDownloadBytes = 128 << 20
)

// downloads holds translated files, in memory, under names that cannot be guessed.
type downloads struct {
	mu    sync.Mutex
	files *simplelru.LRU[string, download]
	bytes int
}

type download struct {
	name, content string
	expiry        *time.Timer
}

func newDownloads() *downloads {
	d := new(downloads)
	d.files, _ = simplelru.NewLRU(maxDownloads, func(_ string, gone download) { // only a size below 1 fails
		gone.expiry.Stop()
		d.bytes -= len(gone.content)
	})
	return d
}

// add keeps a file, and returns its secret name.
func (d *downloads) add(name, content string) string {
	secret := rand.Text() + path.Ext(name)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.bytes += len(content)
	d.files.Add(secret, download{name, content, time.AfterFunc(downloadLife, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.files.Remove(secret)
	})})
	for d.bytes > maxDownloadBytes && d.files.Len() > 1 {
		d.files.RemoveOldest()
	}
	return secret
}

func (d *downloads) get(secret string) (download, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.files.Peek(secret)
}

func (d *downloads) clear() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.files.Purge()
}
