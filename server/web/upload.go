package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/access"
	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/internal/textfile"
)

const (
	// maxNameBytes is the most that file systems allow.
	maxNameBytes = 255
	// maxSentences bounds a file, since each sentence takes about sentenceBytes however short it is.
	maxSentences  = 100_000
	sentenceBytes = 400
	// maxParsing bounds the files that are being parsed, whose sentences are not counted yet.
	maxParsing = 2
)

func fileExtensions() []string { return document.Extensions() }

// An upload is a file that is fit to translate.
type upload struct {
	doc       *document.Document
	sentences []string
	request   client.Request // for each of them
	name      string         // for the translation
}

// accept finds whatever would stop a form's file from being translated.
func (b *backend) accept(ctx context.Context, f *form) (*upload, error) {
	if f.file == nil {
		return nil, badRequest("file is required, as part of a multipart form")
	}
	req, err := f.request(access.BulkPatience(b.cfg.FilePatience, f.rights))
	if err != nil {
		return nil, err
	}
	if err := b.parsing.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	doc, err := f.document()
	b.parsing.Release(1)
	if err != nil {
		return nil, err
	}
	if lang.IsAuto(req.Source) {
		if _, err := b.settleSource(ctx, &req, doc.Sample()); err != nil {
			return nil, err
		}
	}
	route, err := b.client.Translate(ctx, req) // with no text, this only checks the languages
	if err != nil {
		return nil, err
	}

	extension := path.Ext(f.file.Filename)
	u := &upload{doc, doc.Sentences(), req, strings.TrimSuffix(f.file.Filename, extension) + "_" + route.Target + extension}
	for i, sentence := range u.sentences {
		if limit := int(b.limits.GetMaxTextBytes()); len(sentence) > limit {
			return nil, badRequest("%s: a sentence has %d bytes; the limit is %d", u.at(i), len(sentence), limit)
		}
		if rate, n := int(f.rights.GetRate()), utf8.RuneCountInString(sentence); rate > 0 && n > rate {
			return nil, badRequest("%s: a sentence has %d characters; this API key's rate is %d a minute", u.at(i), n, rate)
		}
	}
	return u, nil
}

func (f *form) document() (*document.Document, error) {
	switch name := f.file.Filename; {
	case len(name) > maxNameBytes:
		return nil, badRequest("the file's name has more than %d bytes", maxNameBytes)
	case !slices.Contains(fileExtensions(), strings.ToLower(path.Ext(name))):
		return nil, badRequest("%q is not a kind of file that this server translates: %s", name, strings.Join(fileExtensions(), ", "))
	}
	open := func() (io.ReadCloser, error) { return f.file.Open() }
	doc, err := textfile.Input{Name: f.file.Filename, Open: open, EncodingAdvice: "save it as UTF-8"}.Document()
	if err != nil {
		return nil, badRequest("%v", err)
	}
	if doc.Len() > maxSentences {
		return nil, badRequest("the file has %d sentences, and the limit is %d; split it, or use tarry translate", doc.Len(), maxSentences)
	}
	return doc, f.meter.add(doc.Len() * sentenceBytes)
}

// at names the line of the ith sentence.
func (u *upload) at(i int) string {
	return fmt.Sprintf("line %d", document.LineAt(u.doc.Source(), u.doc.Span(i).Start))
}

// translate gives take the reply to each sentence, in completion order, until take fails.
// While the queue is full, or the key is past its rate, it waits.
func (u *upload) translate(ctx context.Context, c *client.Client, take func(i int, reply client.Reply) error) error {
	var sender sync.WaitGroup
	defer sender.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.Stream(ctx)
	if err != nil {
		return err
	}
	sender.Go(func() {
		req := u.request
		for _, req.Text = range u.sentences {
			if stream.Submit(ctx, req) != nil {
				return // accept has checked each sentence, so the stream has broken, and Recv tells why
			}
		}
		_ = stream.CloseSend() // likewise
	})
	for {
		reply, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = take(int(reply.Index), reply)
		}
		if err != nil {
			return err
		}
	}
}
