package web

import (
	"bufio"
	"context"
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/archivetest"
	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/formattest"
	"github.com/tarry/tarry/server"
)

// download follows the link in an answer.
func (s *fixture) download(a reply) reply {
	s.t.Helper()
	var reply struct{ TranslatedFileURL string }
	_ = json.Unmarshal([]byte(a.has(200).body), &reply)
	return s.get(strings.TrimPrefix(reply.TranslatedFileURL, "http://"+s.host)).has(200)
}

// assemble makes a file of the lines of /v1/document.
func assemble(t *testing.T, a reply) string {
	t.Helper()
	type paragraph struct {
		Index        int
		Before, Text string
	}
	var o struct {
		Paragraphs []paragraph
		After      string
		NeedsFile  bool `json:"needs_file"`
	}
	for line := range strings.Lines(a.has(200).body) {
		message := struct {
			Outline   any
			Paragraph *paragraph
			File      []byte
		}{Outline: &o}
		if err := json.Unmarshal([]byte(line), &message); err != nil {
			t.Fatal(err)
		}
		if o.NeedsFile && message.File != nil {
			return string(message.File)
		}
		if p := message.Paragraph; p != nil {
			o.Paragraphs[p.Index].Text = p.Text
		}
	}
	var file strings.Builder
	for _, p := range o.Paragraphs {
		file.WriteString(p.Before + p.Text)
	}
	return file.String() + o.After
}

func TestFilesComeBackWholeByBothRoutes(t *testing.T) {
	s := serve(t, Config{}, server.Config{StreamWindow: 4})
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("Zoë. Two.\r\n\r\nThree.\r\n")
	const code = "```\ncode\n\nmore\n```\n"
	for _, c := range [][3]string{
		{"notes.TXT", utf16, "ZOË. TWO.\r\n\r\nTHREE.\r\n"},
		{"empty.txt", "", ""},
		{"long.txt", strings.Repeat("One. Two.\n", 50), strings.Repeat("ONE. TWO.\n", 50)},
		{"a.md", "\uFEFF- Title\n\nSee [it](a.md).\n\n" + code, "- TITLE\n\nSEE [IT](a.md).\n\n" + code},
		{"a.html", "<p>One.</p><script>two()</script><p>Go <b>on</b>.", "<p>ONE.</p><script>two()</script><p>GO <b>ON</b>."},
		{"a.mdown", "Run `go`", "RUN `go`"},
		{"a.mkd", "Run `go`", "RUN `go`"},
		{"a.htm", "<meta charset=windows-1252>Caf\xe9", "<meta charset=utf-8>CAFÉ"},
		{"a.srt", "1\n00:00:01,000 --> 00:00:02,000\nHi.\n", "1\n00:00:01,000 --> 00:00:02,000\nHI.\n"},
	} {
		if got := s.download(s.do(s.upload("/translate_file", c[0], c[1]))).body; got != c[2] {
			t.Errorf("%s downloads as %q, want %q", c[0], got, c[2])
		}
		if got := assemble(t, s.do(s.upload("/v1/document", c[0], c[1], "source", "auto"))); got != c[2] {
			t.Errorf("%s streams as %q, want %q", c[0], got, c[2])
		}
	}
}

func TestBothRoutesGiveTheSameFileInEveryFormat(t *testing.T) {
	s := serve(t, Config{}, server.Config{})
	for _, f := range formattest.Files(t, "The café is open.") {
		download := s.download(s.do(s.upload("/translate_file", f.Name, f.Content)))
		download.hasHeader("Content-Type", document.FormatOf(f.Name).MediaType())
		if text := f.Text(t, download.body); !strings.Contains(text, "THE CAFÉ IS OPEN.") {
			t.Errorf("%s downloads as %q", f.Name, text)
		}
		streamed := s.do(s.upload("/v1/document", f.Name, f.Content))
		if got := assemble(t, streamed); got != download.body {
			t.Errorf("%s streams as %q, and downloads as %q", f.Name, got, download.body)
		}
		if _, line, ok := strings.Cut(streamed.body, `{"file":"`); ok && line != base64.StdEncoding.EncodeToString([]byte(download.body))+"\"}\n" {
			t.Errorf("%s ends with another file: %s", f.Name, line)
		}
	}
}

func TestAnArchivesParagraphsAreShownWithoutMarkup(t *testing.T) {
	s := serve(t, Config{}, server.Config{})
	file := archivetest.EPUB("<p>Go <b>on</b> and up.</p>")
	s.do(s.upload("/v1/document", "a.epub", file)).has(200, `[{"before":"","text":"Go on and up."}],"after":"","needs_file":true`, `"GO ON AND UP."`)
	s.download(s.do(s.upload("/translate_file", "a.epub", file))).hasHeader("Content-Type", "application/epub+zip")
}

func TestAnArchiveIsChargedForItsUnpackedSize(t *testing.T) {
	s := serve(t, Config{}, server.Config{MaxMemoryBytes: 128 << 20})
	padding := strings.Repeat(" ", 8<<20)
	s.do(s.upload("/translate_file", "a.docx", archivetest.Word(padding))).has(413, "of memory")
	s.waitForMemory(isNone)
	// A picture is never unpacked.
	s.do(s.upload("/translate_file", "a.docx", archivetest.Word("", "word/a.bmp", padding))).has(200)
}

func TestADownloadIsAnAttachmentAndNoPage(t *testing.T) {
	s := serve(t, Config{}, server.Config{})
	s.download(s.do(s.upload("/translate_file", `../ü"<b>.html`, "<script>go()</script>"))).
		hasHeader("Content-Disposition", `attachment; filename*=utf-8''%C3%BC%22%3Cb%3E_de.html`).
		hasHeader("Content-Type", "text/plain; charset=utf-8").
		hasHeader("X-Content-Type-Options", "nosniff")
}

func TestADownloadsURLIsTheOneThatAProxysClientKnows(t *testing.T) {
	s := serve(t, Config{}, server.Config{})
	for want, headers := range map[string]map[string]string{
		"https://inner.example":          {"Proto": "https"},
		"http://inner.example/tarry":     {"Prefix": "/tarry/"},
		"http://inner.example/a%20b/c":   {"Prefix": "a%20b/c"},
		"https://outer.example:8443/sub": {"Proto": "https, http", "Host": "outer.example:8443, middle.example", "Prefix": "/sub"},
	} {
		r := s.upload("/translate_file", "a.txt", "One.")
		r.Host = "inner.example"
		for name, value := range headers {
			r.Header.Set("X-Forwarded-"+name, value)
		}
		s.do(r).has(200, `"`+want+"/download_file/")
	}
}

func TestABadFileIsRefusedWithItsCause(t *testing.T) {
	s := serve(t, Config{}, server.Config{MaxTextBytes: 300})
	for _, path := range []string{"/translate_file", "/v1/document"} {
		s.post(path, formType, "source=en&target=de").has(400, "file is required")
		s.do(s.upload(path, "a.pdf", "%PDF-")).has(400, "a.pdf", ".txt, .md")
		s.do(s.upload(path, "a.xml", "<project/>")).has(400, "a.xml: it is XML of another kind")
		s.do(s.upload(path, "a.docx", "PK")).has(400, "a.docx: it is damaged")
		s.do(s.upload(path, "a.epub", archivetest.EPUB("\n"+strings.Repeat("word ", 61)))).has(400, "book/page.xhtml, line 2")
		s.do(s.upload(path, strings.Repeat("a", 252)+".txt", "One.")).has(400, "255 bytes")
		s.do(s.upload(path, "a.txt", "One.\ncaf\xe9")).has(400, "a.txt, line 2: not UTF-8 text; save it as UTF-8")
		s.do(s.upload(path, "a.html", strings.Repeat("<div>", 600))).has(400, "512 deep")
		s.do(s.upload(path, "a.txt", "One.\n\n"+strings.Repeat("word ", 61))).has(400, "line 3", "the limit is 300")
		s.do(s.upload(path, "a.txt", "", "target", "ja")).has(400, "nothing translates en to ja")
		s.do(s.upload(path, "a.txt", russian, "source", "auto")).has(400, "seems to be in ru")
	}

	const refused = "One.\n\nTwo. I refuse.\n"
	s.do(s.upload("/translate_file", "a.txt", refused)).has(500, "line 3", "will not say")
	got := assemble(t, s.do(s.upload("/v1/document", "a.txt", refused)).has(200, "will not say"))
	if got != "ONE.\n\nTWO. I refuse.\n" {
		t.Errorf("the rest streams as %q", got)
	}
}

func TestParagraphsStreamAsTheyAreFinished(t *testing.T) {
	s, fake := serveFakeEngine(t, Config{}, server.Config{BatchSentences: 8, DrainTimeout: time.Millisecond})
	busy := s.doAsync(s.text(`"busy"`))
	first := fake.Batch()
	response, err := s.http.Do(s.upload("/v1/document", "a.txt", "One. Two.\n\nThree.\n"))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	expect := func(want string) {
		t.Helper()
		lines.Scan()
		if lines.Text() != want {
			t.Fatalf("got %s, want %s", lines.Text(), want)
		}
	}
	expect(`{"outline":{"name":"a_de.txt","source":"en",` +
		`"paragraphs":[{"before":"","text":"One. Two."},{"before":"\n\n","text":"Three."}],"after":"\n"}}`)

	s.waitForQueued(3)
	fake.Answer(first)
	busy().has(200)
	batch := fake.Batch()
	fake.AnswerItem(batch, 0)
	fake.AnswerItem(batch, 2)
	expect(`{"paragraph":{"index":1,"text":"THREE."}}`)
	s.server.Shutdown()
	expect(`{"error":"the server is shutting down","code":"shutting_down"}`)
	expect("")
}

func TestAFilesSentencesAreBoundedAndCounted(t *testing.T) {
	const maxSentences = 100_000
	s, _ := serveFakeEngine(t, Config{}, server.Config{MaxMemoryBytes: 1 << 30})
	s.do(s.upload("/translate_file", "a.txt", strings.Repeat("Hi. ", maxSentences+1))).has(400, "more than 100000 sentences")

	ctx, leave := context.WithCancel(s.ctx)
	wait := s.doAsync(s.upload("/translate_file", "a.txt", strings.Repeat("Hi. ", maxSentences)).WithContext(ctx))
	s.waitForStatus(func(status *tarryv1.GetStatusResponse) bool { return status.GetWaiting() > 0 })
	s.waitForMemory(func(bytes uint64) bool { return bytes > 400*maxSentences })
	leave()
	wait()
	s.waitForMemory(isNone)
}
