package telemetry

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
)

// A Collector is where spans go.
type Collector struct {
	url  *url.URL
	grpc bool
}

// FindCollector returns the collector at the endpoint or, if that is empty, the one in the OTEL_
// variables. It returns nil if they name none, or turn traces off.
//
// The exporters read these variables too, but ignore a bad value and send to their default.
func FindCollector(endpoint string) (*Collector, error) {
	const wholeURL = "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT" // The other settings name a base URL.
	name := "--otlp-endpoint"
	if endpoint == "" {
		name, endpoint = firstSet(wholeURL, "OTEL_EXPORTER_OTLP_ENDPOINT")
	}
	disabled := strings.EqualFold(getenv("OTEL_SDK_DISABLED"), "true") || strings.EqualFold(getenv("OTEL_TRACES_EXPORTER"), "none")
	if endpoint == "" || disabled {
		return nil, nil
	}

	// The errors do not quote the URL, which may hold a secret.
	u, err := url.Parse(endpoint)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, errors.New(name + " must be an http or https URL, such as http://127.0.0.1:4318")
	}
	if u.User != nil || u.RawQuery != "" {
		return nil, errors.New(name + " may have no user and no query; credentials go in OTEL_EXPORTER_OTLP_HEADERS")
	}
	if name != wholeURL {
		u.Path = cmp.Or(u.Path, "/")
		u = u.JoinPath("v1/traces")
	}

	switch name, protocol := firstSet("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "OTEL_EXPORTER_OTLP_PROTOCOL"); protocol {
	case "", "http/protobuf", "http/json", "grpc":
		return &Collector{url: u, grpc: protocol == "grpc"}, nil
	default:
		return nil, fmt.Errorf("%s must be http/protobuf, http/json or grpc, not %q", name, protocol)
	}
}

// firstSet returns the first of the variables that is not empty.
func firstSet(names ...string) (name, value string) {
	for _, name := range names {
		if value := getenv(name); value != "" {
			return name, value
		}
	}
	return "", ""
}

func getenv(name string) string { return strings.TrimSpace(os.Getenv(name)) }
