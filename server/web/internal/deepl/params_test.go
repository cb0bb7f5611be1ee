package deepl

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/server/web/internal/transport"
)

func FuzzParseParams(f *testing.F) {
	f.Add("application/json", "", `{"text": ["a"], "ignore_tags": "a,b", "dictionaries": [{"entries": "a\tb"}], "context": null}`)
	f.Add("application/x-www-form-urlencoded", "text=a&text=b", "dictionaries[1].entries=a&splitting_tags=a")
	f.Add("multipart/form-data; boundary=b", "", "--b\r\nContent-Disposition: form-data; name=file\r\n\r\nHi\r\n--b--\r\n")
	f.Fuzz(func(t *testing.T, kind, query, body string) {
		r := &http.Request{Header: http.Header{"Content-Type": {kind}}, URL: &url.URL{RawQuery: query}}
		p, err := parseParams(r, []byte(body), &tarryv1.Limits{StreamWindow: 2})
		if err == nil {
			_, err = p.readingOptions()
		}
		if err != nil {
			if status := transport.AsError(err).Status; status != http.StatusBadRequest {
				t.Fatalf("status %d: %v", status, err)
			}
			return
		}
		if len(p.texts) > 2 || len(p.dictionaries) > 2*maxDictionaries || !utf8.ValidString(strings.Join(p.texts, " ")) {
			t.Fatalf("accepted %+v", p)
		}
	})
}
