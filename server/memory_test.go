package server

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding/gzip"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/accesstest"
	"github.com/tarry/tarry/internal/quota"
)

// A rawConn speaks HTTP/2 itself, so that it can stop where no gRPC client would. It lets the server send no data.
type rawConn struct {
	net.Conn
	*http2.Framer
	lastID uint32
}

func (s *testServer) dialRaw() *rawConn {
	conn, err := net.Dial("tcp", s.address)
	if err != nil {
		s.t.Fatalf("%v", err)
	}
	s.t.Cleanup(func() { conn.Close() })
	c := &rawConn{Conn: conn, Framer: http2.NewFramer(conn, conn)}
	_, _ = io.WriteString(conn, http2.ClientPreface) // A failed write shows in what the test expects next.
	_ = c.WriteSettings(http2.Setting{ID: http2.SettingInitialWindowSize, Val: 0})
	return c
}

// begin starts a call, and announces a message of so many bytes without sending any.
func (c *rawConn) begin(method, key string, length uint32) (id uint32) {
	var block bytes.Buffer
	encoder := hpack.NewEncoder(&block)
	for _, field := range [][2]string{
		{":method", "POST"},
		{":scheme", "http"},
		{":path", method},
		{":authority", "test"},
		{"content-type", "application/grpc"},
		{"authorization", "Bearer " + key},
	} {
		_ = encoder.WriteField(hpack.HeaderField{Name: field[0], Value: field[1]})
	}
	c.lastID++
	id = 2*c.lastID - 1
	_ = c.WriteHeaders(http2.HeadersFrameParam{StreamID: id, BlockFragment: block.Bytes(), EndHeaders: true})
	_ = c.WriteData(id, false, binary.BigEndian.AppendUint32([]byte{0}, length))
	return id
}

func (s *testServer) untilMemory(holds func(bytes uint64) bool) {
	s.t.Helper()
	s.until(func(st *tarryv1.GetStatusResponse) bool { return holds(st.GetMemoryBytes()) })
}

func isNone(bytes uint64) bool { return bytes == 0 }

func TestUnfinishedMessagesAreChargedAndLeaveRoomForOthers(t *testing.T) {
	const limit, mebibyte = 64 << 20, 1 << 20
	ts := serve(t, Config{MaxMemoryBytes: limit, APIKeysFile: accesstest.Keys(t, twoKeys)})
	bob, raw := ts.as("hush-b"), ts.dialRaw()
	for range 20 {
		raw.begin(tarryv1.TranslationService_Translate_FullMethodName, "hush-a", mebibyte)
	}
	bob.until(func(st *tarryv1.GetStatusResponse) bool {
		return st.GetStreams() > 4 && st.GetMemoryBytes() > 4*3*mebibyte
	})

	s := bob.open()
	s.submit(0, letters(100_000))
	s.expect(letters(100_000), ok)
	if held := bob.status().GetMemoryBytes(); held > limit/3 {
		t.Errorf("one key's messages hold %d bytes", held)
	}
	s.abort()
	raw.Close()
	bob.untilMemory(isNone)
}

func TestAMessageThatNeverArrivesEndsItsStream(t *testing.T) {
	raw := serve(t, Config{SendTimeout: 1}).dialRaw()
	raw.ReadMetaHeaders = hpack.NewDecoder(4096, nil)
	raw.begin(tarryv1.TranslationService_Translate_FullMethodName, "", 1<<20)
	for {
		frame, err := raw.ReadFrame()
		if err != nil {
			t.Fatal(err)
		}
		if trailers, ok := frame.(*http2.MetaHeadersFrame); ok {
			if all := fmt.Sprint(trailers.Fields); !strings.Contains(all, "did not arrive") {
				t.Errorf("the stream ended with %s", all)
			}
			return
		}
	}
}

func TestAReplyThatIsNotReadStaysChargedUntilItIsDropped(t *testing.T) {
	ts := serve(t, Config{})
	raw := ts.dialRaw()
	const calls = 10
	var ids []uint32
	for range calls {
		ids = append(ids, raw.begin(tarryv1.TranslationService_GetStatus_FullMethodName, "", 0))
	}
	for headers := 0; headers < calls; { // Each handler has returned once its headers come.
		frame, err := raw.ReadFrame()
		if err != nil {
			t.Fatal(err)
		}
		if frame.Header().Type == http2.FrameHeaders {
			headers++
		}
	}
	if held := ts.status().GetMemoryBytes(); held < (calls-2)*quota.CallBytes {
		t.Errorf("%d bytes are held", held)
	}
	for _, id := range ids[calls/2:] {
		_ = raw.WriteRSTStream(id, http2.ErrCodeCancel)
	}
	ts.untilMemory(func(bytes uint64) bool { return bytes < calls/2*quota.CallBytes })
	raw.Close()
	ts.untilMemory(isNone)
}

func TestHealthAndStatusAnswerWhenMemoryIsFull(t *testing.T) {
	ts := serve(t, Config{MaxMemoryBytes: quota.MinBytes})
	memory := ts.server.resources.Memory.Share("")
	for _, class := range []quota.Class{quota.Status, quota.Call} {
		for err := error(nil); err == nil; {
			_, err = memory.Take(class, 1<<10)
		}
	}
	ts.status()
	if _, err := grpc_health_v1.NewHealthClient(ts.dial()).Check(ts.ctx, new(grpc_health_v1.HealthCheckRequest)); err != nil {
		t.Error(err)
	}
	_, err := ts.TranslateText(ts.ctx, &tarryv1.TranslateTextRequest{Text: "Hi", Target: "de"})
	if status.Code(err) != codes.ResourceExhausted || !strings.Contains(err.Error(), "memory is full") {
		t.Errorf("a call got %v", err)
	}
}

func TestPatientCallsLeaveRoomForAnUrgentOne(t *testing.T) {
	ts := serve(t, Config{MaxMemoryBytes: quota.MinBytes})
	ts.server.resources.Memory.Share("").Force(quota.MinBytes / 2)
	for patience, want := range map[int32]codes.Code{1: codes.ResourceExhausted, 0: codes.OK, -1: codes.OK} {
		_, err := ts.TranslateText(ts.ctx, &tarryv1.TranslateTextRequest{Text: "Hi", Target: "de", Patience: &patience})
		if status.Code(err) != want {
			t.Errorf("patience %d got %v", patience, err)
		}
	}
}

func TestALongReplyIsChargedWhileItsClientDoesNotRead(t *testing.T) {
	ts := serve(t, Config{})
	raw := ts.dialRaw()
	const textBytes = 60_000 // It fits the stream's window, and gRPC queues its reply at once.
	message, _ := proto.Marshal(submitMessage(&tarryv1.Submit{Text: strings.Repeat("1 ", textBytes/2), Target: "de"}))
	id := raw.begin(tarryv1.TranslationService_Translate_FullMethodName, "", uint32(len(message)))
	for frame := range slices.Chunk(message, 16<<10) {
		_ = raw.WriteData(id, false, frame)
	}
	ts.untilMemory(func(bytes uint64) bool {
		const overhead = quota.CallBytes + 64<<10
		return bytes > overhead+textBytes && bytes < overhead+2*textBytes
	})
	raw.Close()
	ts.untilMemory(isNone)
}

func TestIdleConnectionsGiveWayButOneWithAStreamDoesNot(t *testing.T) {
	ts := serve(t, Config{MaxMemoryBytes: quota.MinBytes}) // This allows 16.
	s := ts.open()
	s.sync()
	oldest := ts.dialRaw()
	for range 16 {
		ts.dialRaw()
	}
	_, _ = io.Copy(io.Discard, oldest.Conn) // It returns once the server has closed the connection.
	s.sync()
	ts.openOn(ts.dial()).sync()
}

func TestACompressedMessageIsBoundedByItsPlainSize(t *testing.T) {
	ts := serve(t, Config{})
	for bytes, want := range map[int]codes.Code{10: codes.OK, 100_000: codes.OK, 1 << 20: codes.InvalidArgument, 5 << 20: codes.ResourceExhausted} {
		reply, err := ts.TranslateText(ts.ctx, &tarryv1.TranslateTextRequest{Text: letters(bytes), Target: "de"}, grpc.UseCompressor(gzip.Name))
		if status.Code(err) != want || err == nil && len(reply.GetText()) == 0 {
			t.Errorf("%d bytes got %v", bytes, err)
		}
	}
	ts.untilMemory(isNone)
}
