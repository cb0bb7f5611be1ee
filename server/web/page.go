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

// The sample document has one copy of the sample sentences for each slot, within these bounds.
// It must outlast the typing of a phrase on a large machine, and fit a browser on a phone.
const (
	minSampleCopies = 3
	maxSampleCopies = 64
)

// sampleParagraph is how many sentences a paragraph of the sample document has.
const sampleParagraph = 3

// sampleDocument is for a newcomer who has no long document at hand.
func (b *backend) sampleDocument(w http.ResponseWriter, r *http.Request) error {
	status, err := b.client.Status(r.Context())
	if err != nil {
		return err
	}
	slots := 0
	for _, engine := range status.GetWorkers() {
		slots += int(engine.GetSlots())
	}
	copies := min(max(slots, minSampleCopies), maxSampleCopies)

	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	for paragraph := range slices.Chunk(slices.Repeat(sample.Sentences(), copies), sampleParagraph) {
		fmt.Fprintf(w, "%s\n\n", strings.Join(paragraph, " "))
	}
	return nil
}

func spec(w http.ResponseWriter, _ *http.Request) error {
	var description map[string]any
	if err := yaml.Unmarshal(openAPI, &description); err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, description)
	return nil
}
