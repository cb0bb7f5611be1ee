package tarryapi

import (
	"net/http"

	"github.com/tarry/tarry/server/web/internal/libretranslate"
	"github.com/tarry/tarry/server/web/internal/transport"
)

// Dialect returns the conventions of Tarry's own routes. They are LibreTranslate's, with a cause in each error.
func Dialect() transport.Dialect {
	dialect := libretranslate.Dialect()
	noKey := transport.AsError(dialect.ErrNoKey)
	noKey.Cause.Code = transport.CodeKeyRequired
	dialect.ErrNoKey = noKey
	dialect.WriteError = func(w http.ResponseWriter, e *transport.Error) { transport.WriteJSON(w, e.Status, NewErrorBody(e)) }
	return dialect
}

// An ErrorBody is an error as JSON.
type ErrorBody struct {
	Error string `json:"error"`
	transport.Cause
}

// NewErrorBody returns an error's message and cause.
func NewErrorBody(e *transport.Error) ErrorBody { return ErrorBody{e.Message, e.CauseOrDefault()} }
