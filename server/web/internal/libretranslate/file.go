package libretranslate

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tarry/tarry/internal/textfile"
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
	if f.encoding != "" {
		f.file.Encoding, err = textfile.ParseEncoding(f.encoding)
		if err != nil {
			return nil, transport.BadRequest("encoding: %v", err)
		}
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
	link := publicURL(r.Request).JoinPath("download_file", secret)
	writeReply(w, map[string]string{"translatedFileUrl": link.String()}, warnings)
	return nil
}

// publicURL returns the server's URL as the client of a proxy knows it. Any client may set these
// headers, which is harmless, since the URL goes to that client alone.
func publicURL(r *http.Request) *url.URL {
	forwarded := func(name string) string {
		outermost, _, _ := strings.Cut(r.Header.Get("X-Forwarded-"+name), ",")
		return strings.TrimSpace(outermost)
	}
	root := url.URL{Scheme: "http", Host: cmp.Or(forwarded("Host"), r.Host), Path: "/"}
	if r.TLS != nil || forwarded("Proto") == "https" {
		root.Scheme = "https"
	}
	return root.JoinPath(forwarded("Prefix"))
}

func (a api) serveDownload(w http.ResponseWriter, r *transport.Request) error {
	file, ok := a.service.Downloads.Open(r.PathValue("name"))
	if !ok {
		return transport.Errorf(http.StatusNotFound, "there is no such file, or it has expired")
	}
	if err := r.KeepOpen(file.Owner); err != nil {
		return err
	}
	file.SetHeaders(w.Header())
	http.ServeContent(w, r.Request, "", time.Time{}, file.Content)
	return nil
}
