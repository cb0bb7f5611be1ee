package web

import (
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tarry/tarry/client"
)

func (b *backend) translateFile(w http.ResponseWriter, r *http.Request, f *form) error {
	u, err := b.accept(r.Context(), f)
	if err != nil {
		return err
	}

	translations := make([]string, len(u.sentences))
	var doubts warnings
	err = u.translate(r.Context(), b.client, func(i int, reply client.Reply) error {
		if reply.Err != nil {
			return fmt.Errorf("%s: %w", u.at(i), reply.Err)
		}
		translations[i] = reply.Text
		for _, warning := range reply.Warnings {
			doubts.add(warning, func() string { return u.at(i) + ": " })
		}
		return nil
	})
	if err != nil {
		return err
	}

	link := url.URL{Scheme: "http", Host: r.Host, Path: "/download_file/" + b.downloads.add(u.name, u.doc.Join(translations))}
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		link.Scheme = "https"
	}
	doubts.write(w.Header())
	writeJSON(w, http.StatusOK, map[string]string{"translatedFileUrl": link.String()})
	return nil
}

func (f *Front) download(w http.ResponseWriter, r *http.Request) error {
	file, ok := f.downloads.get(r.PathValue("name"))
	if !ok {
		return fail(http.StatusNotFound, "there is no such file, or it has expired")
	}
	// Whatever it holds, a browser must not show it as a page of this origin.
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": file.name}))
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(file.content))
	return nil
}
