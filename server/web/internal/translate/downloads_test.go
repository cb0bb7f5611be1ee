package translate

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestDownloadsExpireAndAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDownloads()
		defer d.Clear()
		expect := func(secret string, want bool) {
			t.Helper()
			synctest.Wait()
			if _, kept := d.Get(secret); kept != want {
				t.Errorf("kept = %v, want %v", kept, want)
			}
		}

		secret := d.Add("a.txt", "text")
		time.Sleep(downloadTTL - 1)
		expect(secret, true)
		time.Sleep(time.Nanosecond)
		expect(secret, false)

		secret = d.Add("a.txt", strings.Repeat("a", maxDownloadBytes-1))
		second := d.Add("a.txt", "a")
		expect(secret, true)
		d.Add("a.txt", "a")
		expect(secret, false)

		for i := range maxDownloads - 2 {
			d.Add(fmt.Sprint(i), "")
		}
		expect(second, true)
		d.Add("last", "")
		expect(second, false)
	})
}
