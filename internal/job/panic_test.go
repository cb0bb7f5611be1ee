package job

import (
	"context"
	"strings"
	"testing"

	"golang.org/x/text/encoding"

	"github.com/tarry/tarry/client"
)

// A panickingEncoding panics at its first use.
type panickingEncoding struct {
	encoding.Encoding
	used bool
}

func (e *panickingEncoding) NewDecoder() *encoding.Decoder {
	if !e.used {
		e.used = true
		panic("a fault in a parser")
	}
	return e.Encoding.NewDecoder()
}

func TestAPanicInAParserCostsOneFile(t *testing.T) {
	h := newHarness(t, plainJob, files{"en/a.txt": "One.", "en/b.txt": "Two."})
	h.cfg.Jobs[0].Read.Encoding = &panickingEncoding{Encoding: encoding.Nop}
	h.update(1, "en/a.txt", "internal error")
	h.expectTree("de", files{"b.txt": "TWO."})
	h.update(1)
}

func TestAPanicElsewhereCostsOneRun(t *testing.T) {
	h := newHarness(t, plainJob, files{"en/a.txt": "One."})
	connect := h.cfg.Connect
	h.cfg.Connect = func(context.Context, func(*client.Client) error) error { panic("a fault") }
	if run := h.run(incremental, false); run.GetState() != failed || !strings.Contains(run.GetReason(), "internal error") {
		t.Errorf("run = %v", run)
	}
	h.cfg.Connect = connect
	h.update(1)
}
