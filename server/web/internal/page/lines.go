package page

import (
	"cmp"
	"context"
	"encoding/base64"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/tarry/tarry/server/web/internal/transport"
)

// heartbeatInterval is how often a client that waits for a paragraph is sent a space. A patient document may wait
// for hours. Without the spaces, a proxy would end its request, and a client could not tell it from a dead connection.
const heartbeatInterval = 10 * time.Second

// A paragraphWriter writes finished paragraphs, and heartbeats between them.
type paragraphWriter struct {
	mu   sync.Mutex
	w    http.ResponseWriter
	left int // paragraphs to come. After the last there is no heartbeat, which would begin a line that never ends.
}

func (p *paragraphWriter) write(finished *finishedParagraph) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.left--
	return writeLine(p.w, "paragraph", finished)
}

// startHeartbeats sends them until stop is called, which waits for the last.
func (p *paragraphWriter) startHeartbeats(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		for tick := time.Tick(heartbeatInterval); ; {
			select {
			case <-tick:
				p.writeHeartbeat()
			case <-ctx.Done():
				return
			}
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

// writeHeartbeat ignores an error, since a client that has gone ends the request's context.
func (p *paragraphWriter) writeHeartbeat() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.left > 0 {
		_, _ = io.WriteString(p.w, " ")
		_ = http.NewResponseController(p.w).Flush()
	}
}

// writeFile writes the line {"file": BASE64}. Package json would hold two more copies of it.
func writeFile(w io.Writer, file []byte) error {
	_, startErr := io.WriteString(w, `{"file":"`)
	encoder := base64.NewEncoder(base64.StdEncoding, w)
	_, err := encoder.Write(file)
	err = cmp.Or(startErr, err, encoder.Close())
	_, endErr := io.WriteString(w, "\"}\n")
	return cmp.Or(err, endErr)
}

func writeLine(w http.ResponseWriter, kind string, value any) error {
	return cmp.Or(transport.EncodeJSON(w, map[string]any{kind: value}), http.NewResponseController(w).Flush())
}
