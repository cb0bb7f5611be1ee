package firefox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tarry/tarry/internal/hub"
)

const (
	mozillaBucket = "https://storage.googleapis.com/moz-fx-translations-data--303e-prod-translations-data"
	indexPath     = "db/models.json"

	// DefaultRegistry is the address of Mozilla's own list of models.
	DefaultRegistry = mozillaBucket + "/" + indexPath
)

const (
	// indexTimeout bounds the whole download of the list, which a start may wait for.
	indexTimeout  = 15 * time.Second
	maxIndexBytes = 16 << 20
)

// A Registry is a server that lists models and has their files.
type Registry struct {
	url    *url.URL // of the list
	client *http.Client
}

// NewRegistry takes the address of a models.json, or of a folder that has db/models.json.
// Empty means [DefaultRegistry]. It makes no connection.
func NewRegistry(address string) (*Registry, error) {
	u, err := url.Parse(cmp.Or(address, DefaultRegistry))
	if err != nil || !isHTTP(u) {
		// The address is not repeated, because it may hold a password.
		return nil, errors.New("the model registry must be an http or https URL")
	}
	if !strings.HasSuffix(u.Path, ".json") {
		u = u.JoinPath(indexPath)
	}
	transport := hub.Transport()
	transport.DisableKeepAlives = true // Downloads are far apart, and nothing would close an idle connection.
	return &Registry{url: u, client: &http.Client{Transport: transport}}, nil
}

func isHTTP(u *url.URL) bool { return (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" }

// String returns the address of the list, without its credentials.
func (r *Registry) String() string {
	return (&url.URL{Scheme: r.url.Scheme, Host: r.url.Host, Path: r.url.Path}).String()
}

// Models downloads the list, and returns the released models in the order of preference.
func (r *Registry) Models(ctx context.Context) ([]Model, error) {
	x, _, err := r.readIndex(ctx)
	return x.models(), err
}

// readIndex downloads the list. It also returns its bytes.
func (r *Registry) readIndex(ctx context.Context) (x index, data []byte, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, indexTimeout, fmt.Errorf("it took more than %v", indexTimeout))
	defer cancel()
	data, err = r.downloadIndex(ctx)
	if err == nil {
		x, err = parseIndex(data)
	}
	if err != nil {
		return index{}, nil, fmt.Errorf("the model registry %s cannot be read: %w", r, err)
	}
	return x, data, nil
}

func (r *Registry) downloadIndex(ctx context.Context) ([]byte, error) {
	response, err := r.get(ctx, r.url)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxIndexBytes+1))
	if len(data) > maxIndexBytes {
		return nil, fmt.Errorf("it is larger than %d bytes", maxIndexBytes)
	}
	return data, err
}

// baseOf returns what the paths of an index are relative to. A mirror is often a plain copy,
// whose list still names Mozilla's bucket. Its files are then taken from the mirror all the same.
func (r *Registry) baseOf(x index) (*url.URL, error) {
	reference := strings.TrimSuffix(x.baseURL, "/")
	if reference == "" || reference == mozillaBucket {
		reference = "."
		if strings.HasSuffix(r.url.Path, indexPath) {
			reference = ".."
		}
	}
	base, err := r.url.Parse(reference)
	if err != nil || !isHTTP(base) {
		return nil, errors.New("the registry's baseUrl is not an http or https URL")
	}
	return base, nil
}

// get fails unless the answer is a success.
func (r *Registry) get(ctx context.Context, u *url.URL) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, err
	}
	// Downloads are rare, so an idle connection would only be a leak.
	request.Close = true
	request.Header.Set("User-Agent", "tarry")
	response, err := r.client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		// The address is left out, because it may hold credentials.
		return nil, failure.Err
	}
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return response, nil
}
