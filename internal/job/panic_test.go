package job

import (
	"context"
	"strings"
	"testing"

	"golang.org/x/text/encoding"

	"github.com/tarry/tarry/client"
)

// A brittleEncoding panics at its first use.
type brittleEncoding struct {
	encoding.Encoding
	used bool
}

func (e *brittleEncoding) NewDecoder() *encoding.Decoder {
	if !e.used {
		e.used = true
		panic("a fault in a parser")
	}
	return e.Encoding.NewDecoder()
}

func TestAPanicInAParserCostsOneFile(t *testing.T) {
	s := newSite(t, plainJob, files{"en/a.txt": "One.", "en/b.txt": "Two."})
	s.cfg.Jobs[0].Read.Encoding = &brittleEncoding{Encoding: encoding.Nop}
	s.update(1, "en/a.txt", "internal error")
	s.expectTree("de", files{"b.txt": "TWO."})
	s.update(1)
}

func TestAPanicElsewhereCostsOneRun(t *testing.T) {
	s := newSite(t, plainJob, files{"en/a.txt": "One."})
	connect := s.cfg.Connect
	s.cfg.Connect = func(context.Context, func(*client.Client) error) error { panic("a fault") }
	if run := s.run(incremental, false); run.GetState() != failed || !strings.Contains(run.GetReason(), "internal error") {
		t.Errorf("run = %v", run)
	}
	s.cfg.Connect = connect
	s.update(1)
}
