package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"go.uber.org/goleak"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/panics"
	"github.com/tarry/tarry/internal/textfile"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A fakeStream is a server that the test plays. It refuses the text "refused" without sending it.
type fakeStream struct {
	ctx     context.Context
	texts   chan string
	replies chan client.Reply // closing it ends the stream
	err     error             // what it ends with
}

func (s *fakeStream) Submit(_ context.Context, req client.Request) error {
	if req.Text == "refused" {
		return &client.Error{Message: "too large", TextSpecific: true}
	}
	s.texts <- req.Text
	return nil
}

func (s *fakeStream) Recv() (client.Reply, error) {
	select {
	case reply, ok := <-s.replies:
		if !ok {
			return reply, s.err
		}
		return reply, nil
	case <-s.ctx.Done():
		return client.Reply{}, s.ctx.Err()
	}
}

func (*fakeStream) CloseSend() error { return nil }

// A fixture runs a pipeline in a synctest bubble, and records its callbacks.
type fixture struct {
	*fakeStream
	t      *testing.T
	events chan string
}

func start(t *testing.T, produce func(context.Context, *fixture, func(*Document) error) error) *fixture {
	const room = 4 * windowPieces
	f := &fixture{t: t, events: make(chan string, room)}
	f.fakeStream = &fakeStream{texts: make(chan string, room), replies: make(chan client.Reply), err: io.EOF}
	p := Pipeline{Open: func(ctx context.Context) (Stream, error) {
		f.ctx = ctx
		return f.fakeStream, nil
	}}
	go func() {
		err := p.Run(t.Context(), func(ctx context.Context, send func(*Document) error) error { return produce(ctx, f, send) })
		f.events <- fmt.Sprint("returned ", err)
	}()
	synctest.Wait()
	return f
}

// startWith sends a document for each list of texts, and then fails with err.
func startWith(t *testing.T, err error, documents ...[]string) *fixture {
	return start(t, func(_ context.Context, f *fixture, send func(*Document) error) error {
		for _, texts := range documents {
			if err := send(f.document(texts)); err != nil {
				return err
			}
		}
		return err
	})
}

func (f *fixture) document(texts []string) *Document {
	return &Document{
		Pieces:  Texts(texts),
		OnReply: func(p Piece, _ client.Reply) error { return f.record("reply " + p.Text) },
		InOrder: func(p Piece, r client.Reply) error {
			return f.record(fmt.Sprint("write ", p.Text, " ", r.Text, " ", r.Err))
		},
		OnEnd: func() error { return f.record("end") },
	}
}

func (f *fixture) record(event string) error {
	select {
	case f.events <- event:
		return nil
	default:
		return errors.New("too many events")
	}
}

func (f *fixture) answer(index int, text string) {
	f.replies <- client.Reply{Index: uint64(index), Text: text}
	synctest.Wait()
}

func (f *fixture) end(err error) {
	f.err = err
	close(f.replies)
}

func (f *fixture) expect(want ...string) {
	f.t.Helper()
	synctest.Wait()
	var got []string
	for len(f.events) > 0 {
		got = append(got, <-f.events)
	}
	if !slices.Equal(got, want) {
		f.t.Errorf("got %q, want %q", got, want)
	}
}

func TestRepliesAreReportedAsTheyComeAndWrittenInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := startWith(t, nil, []string{"a", "b"}, nil, []string{"c"})
		f.answer(2, "C")
		f.answer(1, "B")
		f.expect("reply c", "reply b")
		f.answer(0, "A")
		f.expect("reply a", "write a A <nil>", "write b B <nil>", "end", "end", "write c C <nil>", "end")
		f.end(io.EOF)
		f.expect("returned <nil>")
	})
}

func TestAReplyGainsItsDocumentsWarnings(t *testing.T) {
	doc, err := document.Parse(`"Give %s to %d"`, document.Options{Format: document.JSON})
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		f := start(t, func(_ context.Context, f *fixture, send func(*Document) error) error {
			onReply := func(_ Piece, r client.Reply) error { return f.record(fmt.Sprint(len(r.Warnings), r.WarningCodes)) }
			return send(&Document{Pieces: Sentences(doc), OnReply: onReply})
		})
		f.answer(0, "An {2} gib {1}")
		f.expect("1 [WARNING_CODE_UNTRANSLATED]")
	})
}

func TestAPieceThatCannotBeSentGetsAReplyOfItsOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := startWith(t, nil, []string{"a", "refused", "b"})
		f.answer(1, "B")
		f.answer(0, "A")
		f.expect("reply refused", "reply b", "reply a", "write a A <nil>", "write refused  too large", "write b B <nil>", "end")
	})
}

func TestWhatCameBeforeAFaultOfTheInputIsWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := startWith(t, fmt.Errorf("cut: %w", io.EOF), []string{"a"})
		f.expect()
		f.answer(0, "A")
		f.end(io.EOF)
		f.expect("reply a", "write a A <nil>", "end", "returned cut: EOF")
	})
}

func TestAProducersEOFIsNotASuccess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := startWith(t, io.EOF)
		f.end(io.EOF)
		f.expect("returned EOF")
	})
}

func TestWhatCameBeforeAFatalReplyIsWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		resume := make(chan struct{})
		f := start(t, func(_ context.Context, f *fixture, send func(*Document) error) error {
			slow, failing := f.document(nil), f.document([]string{"b"})
			slow.OnEnd = func() error {
				<-resume
				return nil
			}
			failing.OnReply = func(Piece, client.Reply) error { return errors.New("fatal") }
			return errors.Join(send(slow), send(f.document([]string{"a"})), send(failing))
		})
		f.answer(0, "A")
		f.answer(1, "B")
		close(resume)
		f.expect("reply a", "write a A <nil>", "end", "returned fatal")
	})
}

func TestAStreamThatEndsEarlyIsAnError(t *testing.T) {
	for cause, want := range map[error]string{io.EOF: "unexpected EOF", errors.New("broken"): "broken"} {
		synctest.Test(t, func(t *testing.T) {
			f := startWith(t, nil, []string{"a", "b", "c"})
			f.answer(0, "A")
			f.answer(2, "C")
			f.end(cause)
			f.expect("reply a", "write a A <nil>", "reply c", "returned "+want)
		})
	}
}

func TestReadingStaysAWindowAheadOfWriting(t *testing.T) {
	const large = 4
	for want, text := range map[int]string{windowPieces: "a", large: strings.Repeat("a", windowBytes/large)} {
		synctest.Test(t, func(t *testing.T) {
			f := startWith(t, nil, slices.Repeat([]string{text}, 2*want))
			f.answer(1, "")
			if len(f.texts) != want {
				t.Errorf("%d pieces were sent, want %d", len(f.texts), want)
			}
			f.answer(0, "")
			if len(f.texts) != want+2 {
				t.Errorf("%d pieces were sent after two were written, want %d", len(f.texts), want+2)
			}
		})
	}
}

func TestTheStreamIsReadWhileTheWriterBlocks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unblock := make(chan error)
		f := start(t, func(_ context.Context, _ *fixture, send func(*Document) error) error {
			pieces := Texts(slices.Repeat([]string{"a"}, 2*windowPieces))
			return send(&Document{Pieces: pieces, InOrder: func(Piece, client.Reply) error { return <-unblock }})
		})
		for i := range windowPieces {
			f.replies <- client.Reply{Index: uint64(i)}
		}
		unblock <- errors.New("the disk is full")
		f.expect("returned the disk is full")
	})
}

func TestASilentInputDoesNotHoldUpACancel(t *testing.T) {
	for _, name := range []string{"typed.txt", "typed.md"} {
		synctest.Test(t, func(t *testing.T) {
			r, w := io.Pipe()
			defer w.Close()
			ctx, cancel := context.WithCancel(t.Context())
			f := start(t, func(_ context.Context, _ *fixture, send func(*Document) error) error {
				file, err := Open(ctx, textfile.Input{Name: name, Live: true, Open: func() (io.ReadCloser, error) { return r, nil }}, 100)
				if err != nil {
					return err
				}
				return send(&Document{Pieces: file.Pieces})
			})
			cancel()
			f.end(context.Canceled)
			f.expect("returned context canceled")
		})
	}
}

func TestAProducersPanicReachesTheCaller(t *testing.T) {
	p := Pipeline{Open: func(ctx context.Context) (Stream, error) { return &fakeStream{ctx: ctx}, nil }}
	defer func() {
		if caught, ok := recover().(*panics.Error); !ok || strings.Contains(caught.Error(), "private") {
			t.Errorf("recovered %v", caught)
		}
	}()
	_ = p.Run(t.Context(), func(context.Context, func(*Document) error) error { panic("private text") })
}
