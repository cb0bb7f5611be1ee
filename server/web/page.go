package web

import (
	"cmp"
	"embed"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tarry/tarry/internal/sample"
)

var (
	//go:embed page
	pageFiles embed.FS
	//go:embed openapi.yaml
	openAPI []byte
)

func page(w http.ResponseWriter, r *http.Request) {
	http.ServeFileFS(w, r, pageFiles, "page/"+cmp.Or(r.PathValue("file"), "index.html"))
}

// sampleDocument is for a newcomer who has no long document at hand.
func sampleDocument(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	sentences := sample.Sentences()
	for paragraph := range slices.Chunk(slices.Concat(sentences, sentences, sentences), 2) {
		fmt.Fprintf(w, "%s\n\n", strings.Join(paragraph, " "))
	}
}

func spec(w http.ResponseWriter, _ *http.Request) error {
	var description map[string]any
	if err := yaml.Unmarshal(openAPI, &description); err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, description)
	return nil
}
