package admission

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"

	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/internal/unsent"
)

// messageCopies is how often a message is in memory while it is decoded: as frames, joined, and as fields.
const messageCopies = 3

// A frameReader is gRPC's own stream. RecvMsg would let the client send a whole message before its
// length is known to us, so messages are read from this.
type frameReader interface {
	ReadMessageHeader(header []byte) error
	Read(n int) (mem.BufferSlice, error)
	RecvCompress() string
}

// receiveOnly reads the message of a call that has only one.
func (c *call) receiveOnly(ctx context.Context, m any, recvMsg func(any) error) error {
	if c.caller.IsRefused {
		return nil
	}
	defer c.startTimer().Stop()
	bytes, err := c.receive(ctx, m, recvMsg)
	if errors.Is(err, io.EOF) {
		return status.Error(codes.Internal, "the call has no message")
	}
	if bytes > quota.SmallMessageBytes { // gRPC keeps the message until the call ends.
		grant := c.memory.Force(bytes)
		context.AfterFunc(ctx, func() { c.memory.Release(grant) })
	}
	return err
}

func (c *call) startTimer() *time.Timer {
	return time.AfterFunc(c.gate.Timeout, func() {
		c.cancel(status.Errorf(codes.DeadlineExceeded, "a message did not arrive, or found no memory, within %v", c.gate.Timeout))
	})
}

// receive reads a message into m, and returns its size. It returns [io.EOF] after the last.
func (c *call) receive(ctx context.Context, m any, recvMsg func(any) error) (bytes int, err error) {
	if c.frames == nil {
		return 0, recvMsg(m)
	}
	r := messageReader{call: c}
	defer r.close()
	data, err := r.read(ctx, c.frames)
	if err != nil {
		return 0, readError(ctx, err)
	}
	defer data.Free()
	if err := checkListItems(data, m); err != nil {
		return 0, err
	}
	if err := unsent.Codec().Unmarshal(data, m); err != nil {
		return 0, status.Errorf(codes.Internal, "grpc: failed to unmarshal the received message: %v", err)
	}
	return data.Len(), nil
}

// readError returns the status that a failed read ends its call with.
func readError(ctx context.Context, err error) error {
	if errors.Is(err, io.EOF) {
		return io.EOF
	}
	err = CauseOf(ctx, err)
	switch {
	case isStatus(err):
		return err
	case ctx.Err() != nil:
		return status.FromContextError(ctx.Err()).Err()
	}
	return status.Errorf(codes.Internal, "reading a message: %v", err)
}

// CauseOf returns the status that a failed call was cancelled with, as one is whose message is late.
// If there is none, or err is nil, it returns err.
func CauseOf(ctx context.Context, err error) error {
	cause := context.Cause(ctx)
	if err != nil && isStatus(cause) {
		return cause
	}
	return err
}

func isStatus(err error) bool {
	_, ok := status.FromError(err)
	return ok && err != nil
}

// A messageReader reads one message, and holds its memory until it is closed.
type messageReader struct {
	call  *call
	hold  *quota.Hold // nil for a small message
	timer *time.Timer // likewise
}

func (r *messageReader) close() {
	if r.timer != nil {
		r.timer.Stop()
		r.hold.Release()
	}
}

func (r *messageReader) read(ctx context.Context, frames frameReader) (mem.BufferSlice, error) {
	header := r.call.header[:]
	if err := frames.ReadMessageHeader(header); err != nil {
		return nil, err
	}
	isCompressed, length := header[0] != 0, int64(binary.BigEndian.Uint32(header[1:]))
	if err := r.waitForMemory(ctx, length); err != nil {
		return nil, err
	}
	data, err := frames.Read(int(length))
	if errors.Is(err, io.EOF) {
		return nil, io.ErrUnexpectedEOF
	}
	if err != nil || !isCompressed {
		return data, err
	}
	defer data.Free()
	return r.decompress(ctx, data, encoding.GetCompressor(frames.RecvCompress()))
}

// waitForMemory waits until there is memory for a message. Meanwhile flow control holds the client back.
func (r *messageReader) waitForMemory(ctx context.Context, length int64) error {
	c := r.call
	class := quota.Message
	switch {
	case length <= quota.SmallMessageBytes:
		return nil
	case length > int64(c.maxMessageBytes()):
		return status.Errorf(codes.ResourceExhausted, "the message has more than %d bytes", c.maxMessageBytes())
	case length > int64(c.gate.UsualMessageBytes):
		class = quota.Patient
	}
	if r.timer == nil {
		r.hold, r.timer = new(quota.Hold), c.startTimer()
	}
	grant, err := c.memory.Wait(ctx, class, messageCopies*int(length))
	if errors.Is(err, quota.ErrTooLarge) {
		return status.Errorf(codes.ResourceExhausted, "the server's --max-memory is too small for a message of %d bytes", length)
	}
	r.hold.Add(c.memory, grant)
	return err
}

func (c *call) maxMessageBytes() int {
	if c.caller.Class == quota.Status {
		return quota.SmallMessageBytes
	}
	return c.gate.MaxMessageBytes
}

// decompress makes two passes. The first keeps nothing, and finds how much memory the second needs.
func (r *messageReader) decompress(ctx context.Context, data mem.BufferSlice, compressor encoding.Compressor) (mem.BufferSlice, error) {
	if compressor == nil {
		return nil, errors.New("it is compressed, but the call names no compression")
	}
	pass := func(use func(io.Reader) error) error {
		compressed := data.Reader()
		defer compressed.Close()
		plain, err := compressor.Decompress(compressed)
		if err == nil {
			err = use(plain)
		}
		if closer, ok := plain.(io.Closer); ok {
			_ = closer.Close() // This only returns it to a pool.
		}
		if errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		}
		return err
	}

	var length int64
	err := pass(func(plain io.Reader) (err error) {
		length, err = io.Copy(io.Discard, io.LimitReader(plain, int64(r.call.maxMessageBytes())+1))
		return err
	})
	if err == nil {
		err = r.waitForMemory(ctx, length)
	}
	if err != nil {
		return nil, err
	}
	message := make(mem.SliceBuffer, length)
	return mem.BufferSlice{message}, pass(func(plain io.Reader) error {
		_, err := io.ReadFull(plain, message)
		return err
	})
}
