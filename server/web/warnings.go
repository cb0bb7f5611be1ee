package web

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/tarry/tarry/internal/access"
)

const (
	// warningHeader carries the doubts for which LibreTranslate's replies have no field.
	warningHeader = "Tarry-Warning"
	// maxWarnings keeps the headers inside the 4 KiB that proxies allow by default.
	maxWarnings = 8
)

// warnings are the first of a request's doubts.
type warnings []string

// add asks for the warning's place only if it keeps it, since finding a line takes time.
func (w *warnings) add(warning string, place func() string) {
	switch {
	case len(*w) == maxWarnings:
	case !access.IsRaisedWarning(warning):
		*w = append(*w, place()+warning)
	case !slices.Contains(*w, warning):
		*w = append(*w, warning)
	}
}

// write quotes each in ASCII, since an engine's warning may hold anything.
func (w warnings) write(header http.Header) {
	for _, warning := range w {
		header.Add(warningHeader, fmt.Sprintf("%+.160q", warning))
	}
}
