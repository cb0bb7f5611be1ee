package translate

import (
	"errors"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tarry/tarry/internal/quota"
)

// addDone adds a document whose translation has just ended.
func (d *Documents) addDone(share *quota.Share, id, content string) Handle {
	doc := &backgroundDocument{Handle: Handle{ID: id, Key: "key"}, owner: share.Owner(), cancel: func(error) {}}
	d.add(doc)
	d.end(doc, DocumentStatus{}, d.downloads.Add(share, "a.txt", content))
	return doc.Handle
}

func TestEndedDocumentsAreBoundedAndExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, pool := newDocuments(newDownloads()), quota.NewPool(1<<20)
		defer d.Close()
		var last Handle
		for i := range maxDocuments {
			if err := d.checkRoom("ann"); err != nil {
				t.Fatalf("document %d: %v", i, err)
			}
			last = d.addDone(pool.Share("ann"), strconv.Itoa(i), "text")
		}
		time.Sleep(downloadTTL - 1)
		synctest.Wait()
		if _, err := d.Status("ann", last); err != nil || d.checkRoom("ann") == nil || d.checkRoom("bob") != nil {
			t.Errorf("before the expiry: %v, and the room is %v", err, d.checkRoom("ann"))
		}
		time.Sleep(time.Nanosecond)
		synctest.Wait()
		if _, err := d.Status("ann", last); !errors.Is(err, errNoDocument) || d.checkRoom("ann") != nil || pool.Used() != 0 {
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
