// Package page serves the web page, what only the page asks for, under /page/, and the route that
// streams a document's paragraphs. The files in static have no build step. Only index.html is a
// template. static/main.js describes how the page is built.
package page

import (
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/sample"
	"github.com/tarry/tarry/server/web/internal/libretranslate"
	"github.com/tarry/tarry/server/web/internal/translate"
	"github.com/tarry/tarry/server/web/internal/transport"
)

const (
	// The sample document has one copy of the sample sentences for each slot, within these bounds.
	// It must outlast the typing of a phrase on a large machine, and fit a browser on a phone.
	minSampleCopies = 3
	maxSampleCopies = 64

	sentencesPerParagraph = 3
)

var (
	//go:embed static
	static embed.FS
	index  = template.Must(template.ParseFS(static, "static/index.html"))
)

type api struct {
	service      *translate.Service
	maxBodyBytes int
}

// Routes returns the page's routes. /v1/document takes the same form as LibreTranslate's /translate_file.
func Routes(service *translate.Service, maxBodyBytes int) transport.Routes {
	a := api{service, maxBodyBytes}
	return transport.Routes{
		CrossOrigin: map[string]transport.Handler{"POST /v1/document": libretranslate.WithForm(a.serveDocument)},
		SameOrigin: map[string]transport.Handler{
			"GET /{$}":              serveIndex,
			"GET /page/{file}":      serveStatic,
			"GET /page/sample.txt":  transport.WithBackend(serveSample),
			"GET /page/limits.json": transport.WithKey(a.serveLimits),
			"POST /page/glossary":   transport.WithBody(rawBody, serveGlossary),
		},
	}
}

func serveIndex(w http.ResponseWriter, _ *transport.Request) error {
	// The page asks for all its modules at once. Otherwise each level of imports would cost a round trip.
	modules, err := fs.Glob(static, "static/*.js")
	if err != nil {
		return err
	}
	for i := range modules {
		modules[i] = path.Base(modules[i])
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	return index.Execute(w, map[string]any{
		"Modules": modules,
		"Formats": document.Formats(),
		"Pasted":  slices.DeleteFunc(document.Formats(), document.Format.IsArchive),
		"Accept":  strings.Join(document.Extensions(), ", "),
	})
}

func serveStatic(w http.ResponseWriter, r *transport.Request) error {
	http.ServeFileFS(w, r.Request, static, "static/"+r.PathValue("file"))
	return nil
}

// serveLimits tells the page, before it sends a file, whether that is too large or its API key is wrong.
// A browser that is still sending may never read the server's refusal.
func (a api) serveLimits(w http.ResponseWriter, _ *transport.Request) error {
	transport.WriteJSON(w, http.StatusOK, map[string]int{"max_body_bytes": a.maxBodyBytes})
	return nil
}

// serveSample gives a long document to a newcomer who has none at hand.
func serveSample(w http.ResponseWriter, r *transport.Request) error {
	status, err := r.Client.Status(r.Context())
	if err != nil {
		return err
	}
	slots := 0
	for _, engine := range status.GetWorkers() {
		slots += int(engine.GetSlots())
	}
	copies := min(max(slots, minSampleCopies), maxSampleCopies)

	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	for paragraph := range slices.Chunk(slices.Repeat(sample.Sentences(), copies), sentencesPerParagraph) {
		fmt.Fprintf(w, "%s\n\n", strings.Join(paragraph, " "))
	}
	return nil
}
