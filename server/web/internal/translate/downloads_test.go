package translate

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tarry/tarry/internal/quota"
)

func TestDownloadsExpireAndAKeyEvictsOnlyItsOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDownloads()
		const fileBytes = 10_000
		pool, content := quota.NewPool(8*fileBytes), strings.Repeat("a", fileBytes-downloadBytes)
		ann, bob := pool.Share("ann"), pool.Share("bob")
		expect := func(secret string, want bool) {
			t.Helper()
			synctest.Wait()
			if _, kept := d.Open(secret); kept != want {
				t.Errorf("kept = %v, want %v", kept, want)
			}
		}

		secret := d.Add(ann, "a.txt", "text")
		time.Sleep(downloadTTL - 1)
		expect(secret, true)
		time.Sleep(time.Nanosecond)
		expect(secret, false)

		bobs, first := d.Add(bob, "b.txt", content), d.Add(ann, "a.txt", content)
		opened, _ := d.Open(first)
		d.Add(ann, "a.txt", content)
		d.Add(ann, "a.txt", content)
		expect(first, true)
		d.Add(ann, "a.txt", content)
		expect(first, false)
		if _, err := io.ReadAll(opened.Content); err == nil {
			t.Error("a reader has kept a removed file")
		}
		expect(d.Add(ann, "huge.txt", strings.Repeat(content, 10)), true)
		expect(bobs, true)

		if d.Clear(); pool.Used() != 0 {
			t.Errorf("%d bytes are still charged", pool.Used())
		}
	})
}
