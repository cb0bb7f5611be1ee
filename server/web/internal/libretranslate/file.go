package libretranslate

import (
	"mime"
	"net/http"
	"net/url"
	"time"

	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/server/web/internal/translate"
	"github.com/tarry/tarry/server/web/internal/transport"
)

// Upload returns the form's file, ready to be translated.
func (f *Form) Upload(r *transport.Request, service *translate.Service) (*translate.Upload, error) {
	if f.file == nil {
		return nil, transport.BadRequest("file is required, as part of a multipart form")
	}
	req, err := f.request()
	if err != nil {
		return nil, err
	}
	return service.NewUpload(r, req, f.file)
}

func (a api) serveTranslateFile(w http.ResponseWriter, r *transport.Request, f *Form) error {
	upload, err := f.Upload(r, a.service)
	if err != nil {
		return err
	}
	content, warnings, err := upload.Translate(r.Context())
	if err != nil {
		return err
	}
	secret := a.service.Downloads.Add(r.Resources.Downloads.Share(r.Owner()), upload.OutputName, content)
	link := url.URL{Scheme: "http", Host: r.Host, Path: "/download_file/" + secret}
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		link.Scheme = "https"
	}
	writeReply(w, map[string]string{"translatedFileUrl": link.String()}, warnings)
	return nil
}

func (a api) serveDownload(w http.ResponseWriter, r *transport.Request) error {
	file, ok := a.service.Downloads.Open(r.PathValue("name"))
	if !ok {
		return transport.Errorf(http.StatusNotFound, "there is no such file, or it has expired")
	}
	if err := r.KeepOpen(file.Owner); err != nil {
		return err
	}
	// Whatever the file holds, a browser must not show it as a page of this origin.
	w.Header().Set("Content-Type", document.FormatOf(file.Name).MediaType())
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": file.Name}))
	http.ServeContent(w, r.Request, "", time.Time{}, file.Content)
	return nil
}
