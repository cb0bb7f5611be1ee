package translate

import (
	"fmt"
	"net/http"

	"github.com/tarry/tarry/internal/warning"
)

// MaxWarnings bounds a reply's warnings. As headers, they then fit the 4 KiB that proxies allow by default.
const MaxWarnings = 8

// These headers carry warnings, for which other products' APIs have no field. A reply has one
// of each for every warning, in the same order.
const (
	WarningHeader     = "Tarry-Warning"
	WarningCodeHeader = "Tarry-Warning-Code"
)

// AddWarnings adds warnings to a reply's header. It quotes each in ASCII, since an engine's may hold anything.
func AddWarnings(header http.Header, warnings []warning.Warning) {
	for _, each := range warnings {
		header.Add(WarningHeader, fmt.Sprintf("%+.160q", each.Text))
		header.Add(WarningCodeHeader, warning.Name(each.Code))
	}
}
