package web

import (
	"fmt"
	"net/http"
)

const (
	// warningHeader carries the doubts for which LibreTranslate's replies have no field.
	warningHeader = "Tarry-Warning"
	// maxWarnings keeps the headers inside the 4 KiB that proxies allow by default.
	maxWarnings = 8
)

// warnings are the first of a request's doubts.
type warnings []string

func (w *warnings) add(warning string) {
	if len(*w) < maxWarnings {
		*w = append(*w, warning)
	}
}

// write quotes each in ASCII, since an engine's warning may hold anything.
func (w warnings) write(header http.Header) {
	for _, warning := range w {
		header.Add(warningHeader, fmt.Sprintf("%+.160q", warning))
	}
}
