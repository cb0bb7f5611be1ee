package admission

import (
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/tarry/tarry/internal/quota"
)

// checkListItems refuses a message that would take far more memory than was charged for its bytes.
// An empty term has two bytes on the wire, and fifty times as many once it is decoded.
func checkListItems(data mem.BufferSlice, m any) error {
	message, isProto := m.(proto.Message)
	if !isProto || data.Len() <= quota.SmallMessageBytes {
		return nil
	}
	joined := data.MaterializeToBuffer(mem.DefaultBufferPool())
	defer joined.Free()
	if countListItems(joined.ReadOnlyData(), message.ProtoReflect().Descriptor()) > quota.MaxListItems {
		return status.Errorf(codes.ResourceExhausted, "the message's lists have more than %d items", quota.MaxListItems)
	}
	return nil
}

// countListItems counts the items of an encoded message's repeated fields, and of those in its other
// fields. It stops at malformed bytes, which decoding will report.
func countListItems(encoded []byte, message protoreflect.MessageDescriptor) (items int) {
	for len(encoded) > 0 {
		number, kind, size := protowire.ConsumeField(encoded)
		if size < 0 {
			break
		}
		switch field := message.Fields().ByNumber(number); {
		case field == nil:
		case field.IsList():
			items++
		case field.Message() != nil && kind == protowire.BytesType:
			_, _, tagSize := protowire.ConsumeTag(encoded)
			inner, _ := protowire.ConsumeBytes(encoded[tagSize:])
			items += countListItems(inner, field.Message())
		}
		encoded = encoded[size:]
	}
	return items
}
