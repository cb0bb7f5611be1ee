// Package deepl is DeepL's API: its routes, fields, language codes and error body, and the glossaries that its clients store.
package deepl

import (
	"net/http"

	"github.com/tarry/tarry/server/web/internal/translate"
	"github.com/tarry/tarry/server/web/internal/transport"
)

// Dialect returns DeepL's conventions.
func Dialect() transport.Dialect {
	return transport.Dialect{
		AuthScheme: "DeepL-Auth-Key",
		ErrNoKey:   transport.Errorf(http.StatusForbidden, `this server needs an API key, as the header "Authorization: DeepL-Auth-Key KEY"`),
		WriteError: func(w http.ResponseWriter, e *transport.Error) {
			transport.WriteJSON(w, e.Status, map[string]string{"message": e.Message})
		},
		ExposedHeaders: []string{translate.WarningHeader, translate.WarningCodeHeader},
	}
}

type api struct {
	service    *translate.Service
	glossaries *Glossaries
	usage      usage
}

// Routes returns DeepL's routes. Some have both GET and POST, because older clients send the other one.
func Routes(service *translate.Service, glossaries *Glossaries) transport.Routes {
	a := &api{service: service, glossaries: glossaries}
	return transport.Routes{
		CrossOrigin: map[string]transport.Handler{
			"GET /v2/translate":  withParams(a.serveTranslate),
			"POST /v2/translate": withParams(a.serveTranslate),
			"GET /v2/usage":      withParams(a.serveUsage),
			"POST /v2/usage":     withParams(a.serveUsage),

			"GET /v2/languages":               withParams(serveLanguagesV2),
			"POST /v2/languages":              withParams(serveLanguagesV2),
			"GET /v3/languages":               withParams(serveLanguagesV3),
			"GET /v3/languages/resources":     withParams(serveResources),
			"GET /v2/glossary-language-pairs": withParams(serveGlossaryPairs),

			"POST /v2/document":             withParams(a.serveUpload),
			"POST /v2/document/{id}":        withParams(a.serveDocumentStatus),
			"POST /v2/document/{id}/result": withParams(a.serveDocumentResult),

			"POST /v2/glossaries":             private(a.serveCreateV2),
			"GET /v2/glossaries":              private(a.serveListV2),
			"GET /v2/glossaries/{id}":         private(a.serveGetV2),
			"GET /v2/glossaries/{id}/entries": private(a.serveEntriesV2),
			"DELETE /v2/glossaries/{id}":      private(a.serveDelete),

			"POST /v3/glossaries":                     private(a.serveCreateV3),
			"GET /v3/glossaries":                      private(a.serveListV3),
			"GET /v3/glossaries/{id}":                 private(a.serveGetV3),
			"GET /v3/glossaries/{id}/entries":         private(a.serveEntriesV3),
			"PATCH /v3/glossaries/{id}":               private(a.servePatch),
			"DELETE /v3/glossaries/{id}":              private(a.serveDelete),
			"PUT /v3/glossaries/{id}/dictionaries":    private(a.servePutDictionary),
			"DELETE /v3/glossaries/{id}/dictionaries": private(a.serveDeleteDictionary),
		},
		SameOrigin: map[string]transport.Handler{"/v2/": serveUnknown, "/v3/": serveUnknown},
	}
}

// private is [withParams] for a route that web sites must not reach on a server without API keys.
func private(h handler) transport.Handler {
	return withParams(func(w http.ResponseWriter, r *transport.Request, p *params) error {
		if err := r.CheckPrivate(); err != nil {
			return err
		}
		return h(w, r, p)
	})
}

func serveUnknown(_ http.ResponseWriter, r *transport.Request) error {
	return transport.Errorf(http.StatusNotFound, "this server does not have %.20s %.100s of DeepL's API", r.Method, r.URL.EscapedPath())
}
