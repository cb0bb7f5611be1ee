package libretranslate

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tarry/tarry/server/web/internal/transport"
)

func FuzzParseForm(f *testing.F) {
	f.Add("application/json", "", `{"q": ["a"], "patience": -1}`)
	f.Add("application/x-www-form-urlencoded", "q=a;b", "source=en")
	f.Add("multipart/form-data; boundary=b", "", "--b\r\nContent-Disposition: form-data; name=q\r\n\r\nHi\r\n--b--\r\n")
	f.Fuzz(func(t *testing.T, kind, query, body string) {
		r := &http.Request{Header: http.Header{"Content-Type": {kind}}, URL: &url.URL{RawQuery: query}}
		form, _, err := parseForm(r, []byte(body))
		if err != nil {
			if status := transport.AsError(err).Status; status != http.StatusBadRequest {
				t.Fatalf("status %d: %v", status, err)
			}
			return
		}
		all := strings.Join(append(form.q, form.source, form.target), " ")
		if !utf8.ValidString(all) || !form.isArray && len(form.q) > 1 {
			t.Fatalf("accepted %+v", form)
		}
	})
}
