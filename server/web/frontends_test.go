package web

import (
	"net/url"
	"strings"
	"testing"

	"github.com/tarry/tarry/server"
)

// These are the requests that the frontends' sources make, and the parts of the replies that they read.

func TestMastodonsRequests(t *testing.T) {
	s := serve(t, Config{}, server.Config{})
	s.get("/languages", "Content-Type", jsonType).has(200, `{"code":"en","name":"English","targets":["de","fr"]}`)

	// A post's content, its warning and a poll's option. An emoji is in a span that is not to be translated.
	const mention = `<span class=\"h-card\" translate=\"no\"><a href=\"https://a.example/@ann\">@<span>ann</span></a></span> `
	const emoji = ` <span translate=\"no\">:train:</span>`
	const q = `"q": ["<p>` + mention + english + emoji + `</p>", "Travel &amp; trains", "Yes"], ` +
		`"target": "de", "format": "html", "api_key": null}`
	want := `"translatedText": ["<p>` + mention + strings.ToUpper(english) + emoji + `</p>", "TRAVEL &amp; TRAINS", "YES"]`
	s.post("/translate", jsonType, `{"source": "en", `+q).is(`{` + want + `}`)
	const en = `{"confidence": 100, "language": "en"}`
	s.post("/translate", jsonType, `{"source": "auto", `+q).
		is(`{` + want + `, "detectedLanguage": [` + en + `,` + en + `,` + en + `]}`)
}

func TestWeblatesRequests(t *testing.T) {
	s := serve(t, Config{}, server.Config{})
	s.post("/translate", jsonType, `{"api_key": "", "q": ["Delete [X7X] files?", "Save"], "source": "en", "target": "fr"}`).
		is(`{"translatedText": ["DELETE [X7X] FILES?", "SAVE"]}`)
	s.post("/translate", formType, "api_key=&q=Save&source=en&target=fr").is(`{"translatedText": "SAVE"}`) // older versions
}

func TestDiscoursesRequests(t *testing.T) {
	s := serve(t, Config{}, server.Config{})
	s.get("/languages").has(200, `"code":"en"`, `"code":"de"`) // It looks for the target among the codes too.
	post := url.Values{"q": {"<p>" + english + "</p>\n<pre><code>ls -l</code></pre>"}, "api_key": {"any"}}
	s.post("/detect", formType, post.Encode()).has(200, `"language":"en"}]`)
	s.post("/translate", formType, post.Encode()+"&source=en&target=de&format=html").
		is(`{"translatedText": "<p>` + strings.ToUpper(english) + `</p>\n<pre><code>ls -l</code></pre>"}`)
}
