package page

import (
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"
)

func TestHeartbeatsComeOnlyWhileAParagraphIsDue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := httptest.NewRecorder()
		out := &paragraphWriter{w: w, left: 2}
		stop := out.startHeartbeats(t.Context())
		for i, wait := range []time.Duration{heartbeatInterval - 1, 2 * heartbeatInterval} {
			time.Sleep(wait)
			if err := out.write(&finishedParagraph{Index: i}); err != nil {
				t.Fatal(err)
			}
		}
		time.Sleep(time.Hour)
		stop()

		const want = `{"paragraph":{"index":0,"text":""}}` + "\n  " + `{"paragraph":{"index":1,"text":""}}` + "\n"
		if got := w.Body.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
