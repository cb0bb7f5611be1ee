package client

import (
	"context"

	"google.golang.org/grpc"
)

// WithAPIKey returns an option for [grpc.NewClient] that sends the key with every call. It does
// so without TLS too, where anyone on the way can read it.
func WithAPIKey(key string) grpc.DialOption { return grpc.WithPerRPCCredentials(bearer(key)) }

type bearer string

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + string(b)}, nil
}

func (bearer) RequireTransportSecurity() bool { return false }
