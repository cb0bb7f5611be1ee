package wire

import (
	"bufio"
	"io"
	"sync"
	"time"

	"google.golang.org/protobuf/encoding/protojson"

	enginev1 "github.com/tarry/tarry/gen/tarry/engine/v1"
)

// linger is how long a patient item's result may wait for others to share its write. Each
// write wakes the parent and then its client, which costs far more than the result itself.
const linger = 50 * time.Millisecond

// An output writes a child's messages as lines. It is safe for concurrent use.
type output struct {
	fail func(error)

	mu     sync.Mutex
	writer *bufio.Writer
	timer  *time.Timer // set while a message waits in writer
}

func newOutput(w io.Writer, fail func(error)) *output {
	return &output{fail: fail, writer: bufio.NewWriterSize(w, 32<<10)}
}

// send writes the message and all before it: at once if now is set, and else within linger.
func (o *output) send(message *enginev1.Output, now bool) {
	line, err := protojson.Marshal(message)
	if err != nil {
		o.fail(err)
		return
	}
	o.mu.Lock()
	_, _ = o.writer.Write(append(line, '\n')) // flush reports any error.
	if !now && o.timer == nil {
		o.timer = time.AfterFunc(linger, o.flush)
	}
	o.mu.Unlock()
	if now {
		o.flush()
	}
}

func (o *output) flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.timer != nil {
		o.timer.Stop()
		o.timer = nil
	}
	if err := o.writer.Flush(); err != nil {
		o.fail(err)
	}
}
