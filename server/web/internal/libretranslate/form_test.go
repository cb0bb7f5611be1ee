package libretranslate

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/server/web/internal/form"
	"github.com/tarry/tarry/server/web/internal/transport"
)

func FuzzParseForm(f *testing.F) {
	f.Add("application/json", "", `{"q": ["a"], "patience": -1}`)
	f.Add("application/x-www-form-urlencoded", "q=a;b", "source=en")
	f.Add("multipart/form-data; boundary=b", "", "--b\r\nContent-Disposition: form-data; name=q\r\n\r\nHi\r\n--b--\r\n")
	f.Fuzz(func(t *testing.T, kind, query, body string) {
		r := &http.Request{Header: http.Header{"Content-Type": {kind}}, URL: &url.URL{RawQuery: query}}
		_, keyErr := form.KeyFinder("api_key")(r, []byte(body))
		parsed, err := parseForm(r, []byte(body), &tarryv1.Limits{StreamWindow: 2})
		err = cmp.Or(keyErr, err)
		if err != nil {
			if status := transport.AsError(err).Status; status != http.StatusBadRequest {
				t.Fatalf("status %d: %v", status, err)
			}
			return
		}
		all := strings.Join(append(parsed.q, parsed.source, parsed.target), " ")
		if !utf8.ValidString(all) || !parsed.isArray && len(parsed.q) > 1 || len(parsed.q) > 2 {
			t.Fatalf("accepted %+v", parsed)
		}
	})
}

func TestABodyOfManyShortFieldsTakesNoMoreMemoryThanIsCharged(t *testing.T) {
	const n, asJSON, asForm = 200_000, "application/json", "application/x-www-form-urlencoded"
	numbered := func(format string) string {
		var all strings.Builder
		for i := range n {
			fmt.Fprintf(&all, format, i)
		}
		return all.String()
	}
	for _, c := range []struct{ kind, body string }{
		{asJSON, `{"q":[` + strings.Repeat(`"",`, n) + `""]}`},
		{asJSON, `{` + numbered(`"%d":0,`) + `"q":"a"}`},
		{asForm, numbered("%d=&")},
		{asForm, strings.Repeat("q=&", n)},
		{asForm, "q=" + strings.Repeat("%;", n)},
	} {
		r, body := &http.Request{Header: http.Header{"Content-Type": {c.kind}}, URL: new(url.URL)}, []byte(c.body)
		var before, after runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&before)
		all, _ := form.Read(r, body, form.Once(fieldNames...))
		parsed, _ := parseForm(r, body, &tarryv1.Limits{StreamWindow: 4096})
		runtime.GC()
		runtime.ReadMemStats(&after)
		if held := int(after.HeapAlloc) - int(before.HeapAlloc); held > 3*len(body) {
			t.Errorf("%.20s: %d bytes are held for a body of %d", c.body, held, len(body))
		}
		runtime.KeepAlive([]any{all, parsed, body})
	}
}
