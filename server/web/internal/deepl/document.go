package deepl

import (
	"cmp"
	"math"
	"net/http"
	"path"
	"strings"

	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/server/web/internal/translate"
	"github.com/tarry/tarry/server/web/internal/transport"
)

func (a *api) serveUpload(w http.ResponseWriter, r *transport.Request, p *params) error {
	if p.file == nil {
		return transport.BadRequest("file is required, as part of a multipart form")
	}
	_, p.file.Name = path.Split(cmp.Or(p.scalars["filename"], p.file.Name))
	if p.file.Name == "" {
		return transport.BadRequest("the file has no name; give one in filename")
	}
	req, err := a.request(r, p)
	if err := cmp.Or(err, checkOutputFormat(p.scalars["output_format"], p.file.Name)); err != nil {
		return err
	}
	upload, err := a.service.NewUpload(r, req, p.file)
	if err != nil {
		return err
	}
	owner := r.Owner()
	handle, err := a.service.Documents.Start(upload, func(characters int) { a.usage.add(owner, characters) })
	if err != nil {
		return err
	}
	transport.WriteJSON(w, http.StatusOK, map[string]string{"document_id": handle.ID, "document_key": handle.Key})
	return nil
}

// checkOutputFormat allows only another extension of the file's own format.
func checkOutputFormat(extension, name string) error {
	if extension == "" {
		return nil
	}
	format, err := document.ParseFormat(strings.TrimPrefix(extension, "."))
	if err != nil || format != document.FormatOf(name) {
		return transport.BadRequest("this server does not support output_format=%.20s for a %.20s file, since it converts none", extension, path.Ext(name))
	}
	return nil
}

func handleOf(r *transport.Request, p *params) (translate.Handle, error) {
	handle := translate.Handle{ID: r.PathValue("id"), Key: p.scalars["document_key"]}
	if handle.Key == "" {
		return handle, transport.BadRequest("document_key is required")
	}
	return handle, nil
}

type documentReply struct {
	ID               string `json:"document_id"`
	Status           string `json:"status"`
	SecondsRemaining int    `json:"seconds_remaining,omitempty"`
	BilledCharacters *int   `json:"billed_characters,omitempty"`
	ErrorMessage     string `json:"error_message,omitempty"`
}

func (a *api) serveDocumentStatus(w http.ResponseWriter, r *transport.Request, p *params) error {
	handle, err := handleOf(r, p)
	if err != nil {
		return err
	}
	status, err := a.service.Documents.Status(r.Owner(), handle)
	if err != nil {
		return err
	}
	reply := documentReply{ID: handle.ID}
	switch {
	case status.Err != nil:
		reply.Status, reply.ErrorMessage = "error", status.Err.Error()
	case status.IsEnded:
		reply.Status, reply.BilledCharacters = "done", &status.Characters
	case status.Translated > 0:
		reply.Status, reply.SecondsRemaining = "translating", max(int(math.Ceil(status.Remaining.Seconds())), 1)
	default:
		reply.Status = "queued"
	}
	translate.AddWarnings(w.Header(), status.Warnings)
	transport.WriteJSON(w, http.StatusOK, reply)
	return nil
}

func (a *api) serveDocumentResult(w http.ResponseWriter, r *transport.Request, p *params) error {
	handle, err := handleOf(r, p)
	if err != nil {
		return err
	}
	if err := r.KeepOpen(r.Owner()); err != nil {
		return err
	}
	return a.service.Documents.Serve(w, r.Owner(), handle)
}
