// Package unsent tells how long gRPC holds a message that it was given to send.
//
// Send returns once a message is queued, and the queue outlives the call if the peer does not read.
// gRPC's only sign that a message has left is that it frees the buffer, so this package watches that.
package unsent

import (
	"sync/atomic"

	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
)

// A Counter is told a message's size as it is queued, and the negative of that once it has been sent
// or dropped. The size is never zero. If the connection fails, gRPC may never free the message.
type Counter interface{ AddUnsent(bytes int) }

// Track returns what to send in place of a message. The call must use [Codec].
func Track(message any, counter Counter) any { return &tracked{message: message, counter: counter} }

// protoCodec is looked up early, because a program that embeds Tarry may later replace it with one of the older kind.
var protoCodec = encoding.GetCodecV2(proto.Name)

// Codec returns gRPC's codec for protocol buffers, extended to what [Track] returns.
func Codec() encoding.CodecV2 { return codec{protoCodec} }

type codec struct{ encoding.CodecV2 }

func (c codec) Marshal(v any) (mem.BufferSlice, error) {
	t, ok := v.(*tracked)
	if !ok {
		return c.CodecV2.Marshal(v)
	}
	data, err := c.CodecV2.Marshal(t.message)
	if err != nil {
		return nil, err
	}
	const frameHeaderBytes = 5
	last := len(data) - 1
	t.message, t.Buffer, t.bytes = nil, data[last], frameHeaderBytes+data.Len()
	t.refs.Store(1)
	t.counter.AddUnsent(t.bytes)
	data[last] = t
	return data, nil
}

// A tracked is a message until it is marshalled, and then the message's last buffer.
type tracked struct {
	message any
	counter Counter

	mem.Buffer
	bytes int
	refs  atomic.Int32
}

func (t *tracked) Ref() {
	t.refs.Add(1)
	t.Buffer.Ref()
}

func (t *tracked) Free() {
	t.Buffer.Free()
	if t.refs.Add(-1) == 0 {
		t.counter.AddUnsent(-t.bytes)
	}
}
