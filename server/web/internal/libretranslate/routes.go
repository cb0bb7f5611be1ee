// Package libretranslate is LibreTranslate's API: its routes, fields, language codes and error body.
package libretranslate

import (
	_ "embed"
	"net/http"

	"go.yaml.in/yaml/v4"

	"github.com/tarry/tarry/internal/warning"
	"github.com/tarry/tarry/server/web/internal/translate"
	"github.com/tarry/tarry/server/web/internal/transport"
)

//go:embed openapi.yaml
var openAPI []byte

// Dialect returns LibreTranslate's conventions. A missing API key is a 400 there, not a 401.
func Dialect() transport.Dialect {
	const noKey = `this server needs an API key, as the header "Authorization: Bearer KEY" or the field api_key`
	return transport.Dialect{
		AuthScheme: "Bearer",
		ErrNoKey:   transport.BadRequest(noKey),
		WriteError: func(w http.ResponseWriter, e *transport.Error) {
			transport.WriteJSON(w, e.Status, map[string]string{"error": e.Message})
		},
		ExposedHeaders: []string{translate.WarningHeader, translate.WarningCodeHeader},
	}
}

type api struct{ service *translate.Service }

// Routes returns LibreTranslate's routes.
func Routes(service *translate.Service) transport.Routes {
	a := api{service}
	return transport.Routes{
		CrossOrigin: map[string]transport.Handler{
			"POST /translate":           WithForm(a.serveTranslate),
			"POST /detect":              WithForm(serveDetect),
			"GET /languages":            transport.WithBackend(serveLanguages),
			"GET /frontend/settings":    transport.WithBackend(serveSettings),
			"POST /translate_file":      WithForm(a.serveTranslateFile),
			"GET /download_file/{name}": a.serveDownload,
			"POST /suggest":             serveSuggest,
		},
		SameOrigin: map[string]transport.Handler{"GET /spec": serveSpec},
	}
}

func serveSuggest(http.ResponseWriter, *transport.Request) error {
	return transport.Errorf(http.StatusForbidden, "this server takes no suggestions")
}

func serveSpec(w http.ResponseWriter, _ *transport.Request) error {
	var description map[string]any
	if err := yaml.Unmarshal(openAPI, &description); err != nil {
		return err
	}
	transport.WriteJSON(w, http.StatusOK, description)
	return nil
}

// writeReply answers 200.
func writeReply(w http.ResponseWriter, body any, warnings []warning.Warning) {
	translate.AddWarnings(w.Header(), warnings)
	transport.WriteJSON(w, http.StatusOK, body)
}
