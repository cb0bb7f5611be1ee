package translate

import (
	"crypto/rand"
	"path"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// Translated files are kept for downloadTTL. Past either bound, the oldest go sooner.
const (
	downloadTTL      = 30 * time.Minute
	maxDownloads     = 4096
	maxDownloadBytes = 128 << 20
)

// Downloads holds translated files in memory, under secrets that cannot be guessed.
type Downloads struct {
	mu    sync.Mutex
	files *simplelru.LRU[string, Download]
	bytes int
}

// A Download is a translated file.
type Download struct {
	Name, Content string
	expiry        *time.Timer
}

func newDownloads() *Downloads {
	d := new(Downloads)
	d.files, _ = simplelru.NewLRU(maxDownloads, func(_ string, evicted Download) { // Only a size below 1 fails.
		evicted.expiry.Stop()
		d.bytes -= len(evicted.Content)
	})
	return d
}

// Add keeps a file, and returns its secret.
func (d *Downloads) Add(name, content string) string {
	secret := rand.Text() + path.Ext(name)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.bytes += len(content)
	d.files.Add(secret, Download{Name: name, Content: content, expiry: time.AfterFunc(downloadTTL, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.files.Remove(secret)
	})})
	for d.bytes > maxDownloadBytes && d.files.Len() > 1 {
		d.files.RemoveOldest()
	}
	return secret
}

// Get returns the file that has the secret.
func (d *Downloads) Get(secret string) (Download, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.files.Peek(secret)
}

// Clear drops all files, and stops their timers.
func (d *Downloads) Clear() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.files.Purge()
}
