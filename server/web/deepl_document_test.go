package web

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/server"
	"github.com/tarry/tarry/server/web/internal/translate"
)

const twoKeys = "- {name: ann, key: secret-a}\n- {name: bob, key: secret-b}"

// deeplUpload uploads a file for German, on a connection that it then closes. Fields are names and values in turn.
func (s *fixture) deeplUpload(key, name, content string, fields ...string) reply {
	s.t.Helper()
	r := s.upload("/v2/document", name, content, append(fields, "source_lang", "EN", "target_lang", "DE")...)
	r.Header.Set("Authorization", "DeepL-Auth-Key "+key)
	r.Close = true
	return s.do(r)
}

// askAbout asks for the status of an uploaded document, or with the suffix "/result" for its file.
func (s *fixture) askAbout(key string, uploaded reply, suffix string) reply {
	s.t.Helper()
	return s.deepl(key, "POST /v2/document/"+uploaded.field("document_id")+suffix, "document_key="+uploaded.field("document_key"))
}

func (s *fixture) waitForState(key string, uploaded reply, state string) (status reply) {
	s.t.Helper()
	uploaded.has(http.StatusOK)
	s.waitFor(func() bool {
		status = s.askAbout(key, uploaded, "")
		return status.field("status") == state
	})
	return status
}

func TestADeepLDocumentGoesThroughItsStatesAndIsDownloadedOnce(t *testing.T) {
	s, fake := serveFakeEngine(t, Config{FilePatience: 1000}, withKeys(t, twoKeys))
	doc := s.deeplUpload("secret-a", "a.txt", "One.\r\n\r\nTwo.\r\n")
	first := fake.Batch()
	s.waitForQueued(1)
	s.askAbout("secret-a", doc, "").has(200, `"queued"`)
	s.askAbout("secret-a", doc, "/result").has(503, "not translated yet")

	text := s.doAsync(s.deeplRequest("secret-b", "POST /v2/translate", "text=Now.&target_lang=DE"))
	s.waitForQueued(2)
	fake.Answer(first)
	s.waitForState("secret-a", doc, "translating").has(200, `"seconds_remaining":`)
	answerInOrder(t, fake, "Now.", "Two.")
	text().has(200)
	s.waitForState("secret-a", doc, "done").has(200, `"billed_characters":8`)

	unknown := s.deepl("secret-a", "POST /v2/document/0", "document_key=0").has(404)
	s.askAbout("secret-b", doc, "").has(404, unknown.body)
	s.askAbout("secret-b", doc, "/result").has(404, unknown.body)
	s.deepl("secret-a", "POST /v2/document/"+doc.field("document_id"), `{"document_key": "0"}`).has(404, unknown.body)

	s.askAbout("secret-a", doc, "/result").has(200, "ONE.\r\n\r\nTWO.\r\n").hasHeader("Content-Disposition", "attachment; filename=a_de.txt")
	s.askAbout("secret-a", doc, "/result").has(404, unknown.body)
	s.deepl("secret-a", "GET /v2/usage", "").has(200, `"character_count":8,`)
}

func TestADeepLDocumentReportsItsFaults(t *testing.T) {
	s := serve(t, Config{}, server.Config{})
	s.deeplUpload("any", "a.pdf", "%PDF").has(400, "not a kind of file")
	s.deeplUpload("any", "a.txt", "Hi.", "output_format", "docx").has(400, "output_format=docx")
	s.deeplUpload("any", "a.txt", "Hi.", "enable_watermark", "true").has(400, "enable_watermark")
	s.deepl("any", "POST /v2/document", "target_lang=DE").has(400, "file is required")
	s.deepl("any", "POST /v2/document/0", "").has(400, "document_key is required")

	failed := s.deeplUpload("any", "a.txt", "Fine.\n\nI refuse.")
	s.waitForState("any", failed, "error").has(200, `"error_message":"line 3: `)
	s.askAbout("any", failed, "/result").has(400, "line 3: ")

	same := s.deeplUpload("any", "a.txt", "Schon deutsch.", "source_lang", "DE") // A field's first value counts.
	s.waitForState("any", same, "error").has(200, "Source and target language are both DE")

	warned := s.deeplUpload("any", "blob", "<p>I hesitate.</p>", "filename", "../a.html", "output_format", "htm")
	s.waitForState("any", warned, "done").hasHeader(warningHeader, `"line 1: unsure"`)
	s.askAbout("any", warned, "/result").has(200, "<p>I HESITATE.</p>").hasHeader(warningHeader, `"line 1: unsure"`).
		hasHeader("Content-Disposition", "attachment; filename=a_de.html")
	s.waitForState("any", s.deeplUpload("any", "empty.txt", ""), "done")
}

func TestDeepLDocumentsAreBoundedAndChargedUntilTheFrontCloses(t *testing.T) {
	s, _ := serveFakeEngine(t, Config{}, withKeys(t, twoKeys))
	const fileBytes = 100_000
	for range translate.MaxRunningDocuments {
		s.deeplUpload("secret-a", "a.html", "Hi.<!--"+strings.Repeat("-", fileBytes)+"-->").has(200)
	}
	s.deeplUpload("secret-a", "a.txt", "Hi.").has(429, "32 documents").hasHeader("Retry-After", "5")
	s.deeplUpload("secret-b", "a.txt", "Hi.").has(200)
	s.waitForQueued(translate.MaxRunningDocuments)
	status, err := s.grpc.Status(s.ctx)
	if least := uint64(translate.MaxRunningDocuments * 4 * fileBytes); err != nil || status.GetMemoryBytes() < least {
		t.Errorf("%d bytes are charged, want at least %d; %v", status.GetMemoryBytes(), least, err)
	}

	s.http.CloseIdleConnections()
	if err := s.close(); err != nil {
		t.Fatal(err)
	}
	s.waitForIdle()
	s.waitForStatus(func(status *tarryv1.GetStatusResponse) bool { return status.GetMemoryBytes() < 4*fileBytes })
}

func TestADrainEndsDeepLDocumentsAndKeepsThoseThatAreDone(t *testing.T) {
	s, fake := serveFakeEngine(t, Config{}, server.Config{})
	done := s.deeplUpload("any", "a.txt", "Done.")
	answerInOrder(t, fake, "Done.")
	s.waitForState("any", done, "done")
	text := s.doAsync(s.text(`"busy"`))
	batch := fake.Batch()
	unfinished := s.deeplUpload("any", "a.txt", "Unfinished.")
	s.waitForQueued(1)

	var stopping sync.WaitGroup
	stopping.Go(s.server.Shutdown)
	s.front.Drain()
	s.waitForStatus((*tarryv1.GetStatusResponse).GetDraining)
	s.waitForState("any", unfinished, "error").has(200, "shutting down")
	s.waitForQueued(0)
	s.deeplUpload("any", "a.txt", "Late.").has(503, "shutting down")
	s.askAbout("any", done, "/result").has(200, "DONE.")
	fake.Answer(batch)
	text().has(200)
	stopping.Wait()
}

func TestADeepLDocumentWaitsForAStream(t *testing.T) {
	const maxStreams, withReserve = 12, 13
	s, fake := serveFakeEngine(t, Config{}, server.Config{MaxStreams: maxStreams})
	for i := range withReserve {
		s.deeplUpload("any", "a.txt", "Early.").has(200)
		s.waitForStatus(func(status *tarryv1.GetStatusResponse) bool {
			return int(status.GetWaiting()+status.GetRunning()) == i+1
		})
	}
	late := s.deeplUpload("any", "a.txt", "Late.").has(200)
	s.askAbout("any", late, "").has(200, `"queued"`)
	answerInOrder(t, fake, append(slices.Repeat([]string{"Early."}, withReserve), "Late.")...)
	s.waitForState("any", late, "done")
}
