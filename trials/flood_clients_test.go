//go:build linux

package trials

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/coder/websocket"
	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

const sentence = "The committee met on Tuesday to discuss the budget for next year, and adjourned without a vote."

// filled repeats a text until it nearly fills a request.
func filled(text string) string { return strings.Repeat(text, 127<<10/len(text)) }

// A floodKind is what each client of a flood does, over and over.
type floodKind struct {
	name         string
	keys         []keyUse
	leastClients int
	send         floodFunc
}

// A floodFunc returns when the server has ended its attempt, or ctx has ended. The key may be empty.
type floodFunc func(ctx context.Context, f *flood, key string)

func floodKinds() []floodKind {
	both, all := []keyUse{nobody, everybody}, []keyUse{nobody, everybody, onlyPerson}
	message, _ := proto.Marshal(submit(&tarryv1.Submit{Text: strings.Repeat("a", 4<<20)}))
	message = append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message))), message...)
	var headers strings.Builder
	for i := 0; headers.Len() < 60<<10; i++ {
		fmt.Fprintf(&headers, "%x:\n", i)
	}
	const (
		asJSON      = "application/json"
		translation = tarryv1.TranslationService_Translate_FullMethodName
	)
	table := strings.Repeat("|a", 3000) + "|\n" + strings.Repeat("|-", 3000) + "|\n" + strings.Repeat("|b\n", 3000)
	return []floodKind{
		// These fill the queue, and then their refusals fill every window.
		{"gRPC sentences", both, 0, streamTexts(sentence, 0)},
		{"gRPC urgent sentences", []keyUse{everybody}, 0, streamTexts(sentence, -9)},
		{"gRPC documents", both, 0, streamTexts(filled(sentence+" "), 0)},
		{"gRPC texts that are slow to split", both, 0, streamTexts(filled("a [["), 0)},
		// These need no engine, so their replies pile up.
		{"gRPC figures", both, 0, streamTexts(filled("1024 "), 0)},
		{"gRPC messages of 4 MiB", all, 1000, sendFrames(translation, message, true)},
		{"gRPC unfinished messages", both, 0, sendFrames(translation, message[:len(message)-1], false)},
		{"gRPC health watches", []keyUse{nobody, onlyPerson}, 3000, sendFrames("/grpc.health.v1.Health/Watch", make([]byte, 5), false)},
		{"gRPC idle connections", []keyUse{onlyPerson}, 1000, holdConnection(grpcAddress, http2Start)},
		{"gRPC calls whose answers are not read", []keyUse{onlyPerson}, 0, sendHeaders},
		{"WebSockets that idle", both, 1200, holdSocket(nil)},
		{"WebSockets with unfinished messages", both, 0, holdSocket(make([]byte, 4<<20))},
		{"HTTP arrays of 8 MiB", all, 0, post("/translate", asJSON, `{"q":[`+strings.Repeat(`"",`, 8<<20/3-10)+`""]}`)},
		{"HTTP uploads of 8 MB", both, 0, upload("a.txt", strings.Repeat(sentence+"\n\n", 8e6/(len(sentence)+2)))},
		{"HTTP uploads of tables", both, 0, upload("a.md", table)},
		{"HTTP unfinished bodies", all, 0, holdConnection(httpAddress, fmt.Sprintf(
			"POST /translate HTTP/1.1\r\nHost: a\r\n%sContent-Length: %d\r\n\r\n%s", keyHeader, 8<<20, strings.Repeat(" ", 8<<20-1)))},
		{"HTTP unfinished headers", []keyUse{onlyPerson}, 1000, holdConnection(httpAddress, "GET / HTTP/1.1\r\n"+headers.String())},
		{"HTTP long headers without their bodies", []keyUse{onlyPerson}, 1000, holdConnection(httpAddress,
			"GET /health HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n"+headers.String()+"\r\n")},
	}
}

// A flood is many clients that send as fast as they can, and read as little as they can.
type flood struct {
	server *server
	conn   *grpc.ClientConn
	http2  *http.Client
	ended  atomic.Int64 // the attempts that the server has ended
	end    func()
}

func startFlood(s *server, kind floodKind, keys keyUse, clients int) *flood {
	s.harness.tb.Helper()
	conn, err := s.dial(smallWindow())
	s.harness.must(err)
	transport := &http.Transport{Protocols: new(http.Protocols), HTTP2: &http.HTTP2Config{MaxReceiveBufferPerStream: 64 << 10}}
	transport.Protocols.SetUnencryptedHTTP2(true)
	ctx, cancel := context.WithCancel(s.harness.ctx)
	var senders sync.WaitGroup
	f := &flood{server: s, conn: conn, http2: &http.Client{Transport: transport}, end: func() {
		cancel()
		senders.Wait()
		conn.Close()
		transport.CloseIdleConnections()
	}}
	s.harness.tb.Cleanup(f.end)

	for i := range clients {
		key := ""
		if keys == everybody {
			key = fmt.Sprint("flood-", i%2)
		}
		senders.Go(func() {
			for ctx.Err() == nil {
				kind.send(ctx, f, key)
				f.ended.Add(1)
				sleep(ctx, 10*pollInterval) // Without a pause, the clients would take the server's processors.
			}
		})
	}
	return f
}

func streamTexts(text string, patience int32) floodFunc {
	return func(ctx context.Context, f *flood, key string) {
		ctx, cancel := context.WithCancel(metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+key))
		defer cancel()
		stream, err := tarryv1.NewTranslationServiceClient(f.conn).Translate(ctx)
		for n := 0; err == nil; n++ {
			// A reply repeats its id, so long ones fill gRPC's buffers sooner.
			err = stream.Send(submit(&tarryv1.Submit{Id: fmt.Sprintf("%0250d", n), Text: text, Patience: &patience, NoCache: true}))
		}
	}
}

// sendFrames makes a gRPC call by hand, so that all clients share one buffer and a message can be left unfinished.
func sendFrames(method string, frames []byte, thenEnd bool) floodFunc {
	return func(ctx context.Context, f *flood, key string) {
		rest, writer := io.Pipe()
		defer context.AfterFunc(ctx, func() { writer.Close() })()
		defer writer.Close()
		if thenEnd {
			writer.Close()
		}
		body := struct {
			io.Reader
			io.Closer
		}{io.MultiReader(bytes.NewReader(frames), rest), rest}
		do(ctx, f.http2, "http://"+grpcAddress(f)+method, "application/grpc", key, body)
	}
}

// http2Start is a client's preface, and its empty settings.
const http2Start = http2.ClientPreface + "\x00\x00\x00\x04\x00\x00\x00\x00\x00"

// sendHeaders begins calls with distant deadlines on one connection, and never reads it.
func sendHeaders(ctx context.Context, f *flood, _ string) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", grpcAddress(f))
	if err != nil {
		return
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	var block, frames bytes.Buffer
	encoder, framer := hpack.NewEncoder(&block), http2.NewFramer(&frames, nil)
	frames.WriteString(http2Start)
	for id := uint32(1); err == nil; id += 2 {
		block.Reset()
		for _, field := range [][2]string{
			{":method", "POST"},
			{":scheme", "http"},
			{":path", "/grpc.health.v1.Health/Check"},
			{":authority", "a"},
			{"content-type", "application/grpc"},
			{"grpc-timeout", "1H"},
		} {
			_ = encoder.WriteField(hpack.HeaderField{Name: field[0], Value: field[1]}) // A buffer cannot fail.
		}
		_ = framer.WriteHeaders(http2.HeadersFrameParam{StreamID: id, BlockFragment: block.Bytes(), EndHeaders: true})
		if frames.Len() > 16<<10 {
			_, err = frames.WriteTo(conn)
			sleep(ctx, 10*pollInterval)
		}
	}
}

func post(path, contentType, body string) floodFunc {
	return func(ctx context.Context, f *flood, key string) {
		do(ctx, oneRequestClient(), f.server.readyLine.HTTP+path, contentType, key, strings.NewReader(body))
	}
}

func upload(name, content string) floodFunc {
	return post("/v1/document?source=en&target=de", "multipart/form-data; boundary=b",
		fmt.Sprintf("--b\r\nContent-Disposition: form-data; name=file; filename=%s\r\n\r\n%s\r\n--b--\r\n", name, content))
}

func do(ctx context.Context, c *http.Client, url, contentType, key string, body io.Reader) {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, url, body) // The URL is valid.
	request.Header = authorization(key)
	request.Header.Set("Content-Type", contentType)
	if response, err := c.Do(request); err == nil {
		_, _ = io.Copy(io.Discard, response.Body) // Any end will do.
		response.Body.Close()
	}
}

func authorization(key string) http.Header {
	if key == "" {
		return http.Header{}
	}
	return http.Header{"Authorization": {"Bearer " + key}}
}

// holdSocket opens a WebSocket, and sends the start of a message if there is one.
func holdSocket(start []byte) floodFunc {
	return func(ctx context.Context, f *flood, key string) {
		options := &websocket.DialOptions{HTTPHeader: authorization(key), HTTPClient: &http.Client{Transport: new(http.Transport)}}
		defer options.HTTPClient.CloseIdleConnections()
		conn, _, err := websocket.Dial(ctx, f.server.readyLine.HTTP+"/v1/translate", options) //nolint:bodyclose // Dial owns the body.
		if err != nil {
			return
		}
		defer conn.CloseNow() //nolint:errcheck // It may be closed already.
		if w, err := conn.Writer(ctx, websocket.MessageText); err == nil && start != nil {
			_, _ = w.Write(start) // If it fails, so does the read.
		}
		_, _, _ = conn.Read(ctx) // It returns when the socket ends.
	}
}

func grpcAddress(f *flood) string { return f.server.readyLine.Address }
func httpAddress(f *flood) string { return strings.TrimPrefix(f.server.readyLine.HTTP, "http://") }

// keyHeader marks where holdConnection puts the header with the API key.
const keyHeader = "<key>"

// holdConnection sends some bytes, and waits for the server to close the connection.
func holdConnection(address func(*flood) string, start string) floodFunc {
	before, after, hasKey := bytes.Cut([]byte(start), []byte(keyHeader))
	return func(ctx context.Context, f *flood, key string) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address(f))
		if err != nil {
			return
		}
		defer conn.Close()
		defer context.AfterFunc(ctx, func() { conn.Close() })()
		var header bytes.Buffer
		if hasKey {
			_ = authorization(key).Write(&header) // A buffer cannot fail.
		}
		_, _ = (&net.Buffers{before, header.Bytes(), after}).WriteTo(conn) // If it fails, so does the read.
		_, _ = io.Copy(io.Discard, conn)
	}
}
