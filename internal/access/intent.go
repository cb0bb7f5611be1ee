package access

import (
	"context"
	"fmt"

	"google.golang.org/grpc/metadata"
)

const (
	intentHeader = "tarry-intent"
	intentFormat = "%d %d"
)

// An Intent describes the texts of one HTTP request, which get a stream to themselves. The server
// then admits that stream by their patience, and charges the rate for all of them or for none. It
// heeds an intent only from inside its own process.
type Intent struct {
	Patience   int32
	Characters int
}

// WithIntent returns a context whose calls carry the intent.
func WithIntent(ctx context.Context, intent Intent) context.Context {
	return metadata.AppendToOutgoingContext(ctx, intentHeader, fmt.Sprintf(intentFormat, intent.Patience, intent.Characters))
}

// IntentOf returns the intent of an incoming call, if it has one.
func IntentOf(ctx context.Context) (intent Intent, ok bool) {
	values := metadata.ValueFromIncomingContext(ctx, intentHeader)
	if len(values) == 0 {
		return intent, false
	}
	_, err := fmt.Sscanf(values[0], intentFormat, &intent.Patience, &intent.Characters)
	return intent, err == nil
}
