package web

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/server"
)

const someTerms = `[{"source": "queue", "target": "Reihe"}, {"source": "r&d"}]`

func TestTermsComeInJSONFormsAndUploads(t *testing.T) {
	s := serve(t, Config{}, server.Config{})
	post := func(fields string) reply {
		return s.post("/translate", "application/json", `{"source": "en", "target": "de", `+fields+`}`)
	}
	post(`"q": ["The queue.", "A job."], "terms": `+someTerms).has(http.StatusOK, `["THE Reihe.","A JOB."]`)
	post(`"q": "Our r&amp;d.", "format": "html", "terms": `+someTerms).has(http.StatusOK, "OUR r", "amp;d.")
	post(`"q": "The queue.", "terms": null`).has(http.StatusOK, "THE QUEUE.")
	s.post("/translate", "application/x-www-form-urlencoded", "q=A+queue&source=en&target=de&terms="+url.QueryEscape(someTerms)).has(http.StatusOK, "A Reihe")
	s.do(s.upload("/v1/document", "a.md", "The *queue* is full.\n", "terms", someTerms)).has(http.StatusOK, "THE *Reihe* IS FULL.")

	for terms, want := range map[string]string{
		`{"queue": "Reihe"}`:                     "terms must be an array",
		`["queue"]`:                              "terms must be an array",
		`[{"target": "Reihe"}]`:                  "terms[0]: a term needs a letter",
		"[" + strings.Repeat("{},", 1000) + "0]": "terms has 1001 items",
	} {
		post(`"q": "A queue.", "terms": `+terms).has(http.StatusBadRequest, want)
	}
}

func TestASocketCarriesTermsAndBoundsThem(t *testing.T) {
	s := serve(t, Config{}, server.Config{}).socket()
	s.send(submit("a", "The queue.", `, "terms": `+someTerms))
	s.expect("a", "THE Reihe.")
	braces := strings.Repeat(`"{}`, quota.MaxListItems+1)
	s.send(submit("b", braces, `, "timeout": "-1s"`))
	s.expect("b", "INVALID_REQUEST")
	s.send(submit("c", "", `, "terms": [`+strings.Repeat("{},", quota.MaxListItems)+"{}]"))
	s.expectClose(websocket.StatusMessageTooBig, "objects")
}
