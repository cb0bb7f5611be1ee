// Package hub downloads a model's files from the Hugging Face Hub. It reads the same
// environment variables as the hub's own client, so a mirror, a proxy or a login that works
// there works here.
package hub

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// The failures that a caller may want to tell apart.
var (
	ErrNoFile  = errors.New("the hub has no such file")
	ErrNoModel = errors.New("the hub has no such model (a private one needs HF_TOKEN)")
	ErrGated   = errors.New("the model is gated: accept its terms and set HF_TOKEN")
	ErrOffline = errors.New("HF_HUB_OFFLINE forbids downloads")
)

const maxRedirects = 10

// Has reports whether a revision of a model has a file, without downloading it.
func Has(ctx context.Context, repo, revision, file string) (bool, error) {
	s := readSettings()
	ctx, cancel := context.WithTimeoutCause(ctx, s.stallTimeout, s.stallError())
	defer cancel()

	response, err := s.request(ctx, http.MethodHead, s.fileURL(repo, revision, file), 0)
	if errors.Is(err, ErrNoFile) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("%s: %w", file, err)
	}
	return true, response.Body.Close()
}

func (s settings) fileURL(repo, revision, file string) string {
	return strings.Join([]string{s.endpoint, repo, "resolve", url.PathEscape(revision), url.PathEscape(file)}, "/")
}

// request asks for a file from the byte at offset on. It fails unless the answer is a success.
func (s settings) request(ctx context.Context, method, fileURL string, offset int64) (*http.Response, error) {
	if s.offline {
		return nil, ErrOffline
	}
	request, err := http.NewRequestWithContext(ctx, method, fileURL, nil)
	if err != nil {
		return nil, err
	}
	// Downloads are rare, so an idle connection would only be a leak.
	request.Close = true
	request.Header.Set("User-Agent", "tarry")
	// Sizes and ranges must count the file's own bytes.
	request.Header.Set("Accept-Encoding", "identity")
	if s.token != "" {
		request.Header.Set("Authorization", "Bearer "+s.token)
	}
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}

	client := http.Client{Transport: Transport(), CheckRedirect: checkRedirect}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		// The address is left out, because a redirect's holds a signature.
		return nil, failure.Err
	}
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusPartialContent {
		response.Body.Close()
		return nil, refusal(response)
	}
	return response, nil
}

// checkRedirect keeps the token for the hub alone. By itself, net/http would also send it to
// subdomains, to other ports and over plain HTTP.
func checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return errors.New("too many redirects")
	}
	next.Close = true
	hub := via[0].URL
	if next.URL.Scheme != hub.Scheme || next.URL.Host != hub.Host {
		next.Header.Del("Authorization")
	}
	return nil
}

// A statusError is an answer of the hub that has no error of its own.
type statusError int

func (e statusError) Error() string {
	return fmt.Sprintf("the hub answered %d %s", int(e), http.StatusText(int(e)))
}

func refusal(response *http.Response) error {
	code := response.Header.Get("X-Error-Code")
	switch {
	case code == "GatedRepo":
		return ErrGated
	// The hub answers 401 for a model that does not exist, so as not to reveal private ones.
	case code == "RepoNotFound", code == "RevisionNotFound", response.StatusCode == http.StatusUnauthorized:
		return ErrNoModel
	case response.StatusCode == http.StatusNotFound:
		return ErrNoFile
	default:
		return statusError(response.StatusCode)
	}
}
