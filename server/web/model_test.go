package web

import (
	"net/http"
	"testing"

	"github.com/tarry/tarry/internal/enginetest"
	"github.com/tarry/tarry/server"
)

func TestTheModelFieldChoosesAModelOrIsRefused(t *testing.T) {
	const pairs = `"pairs":[{"source":"en","target":"de"}]`
	fake := enginetest.NewFakeEngine(t, `{"ready":{"slots":1,"models":[{"name":"first",`+pairs+`},{"name":"second",`+pairs+`}]}}`)
	s := startFront(t, Config{}).attach(fake.Command(), server.Config{})
	requests := map[string]func(model string) *http.Request{
		"text": func(model string) *http.Request {
			return s.request("POST /translate", formType, "q=One.&source=auto&target=de&model="+model)
		},
		"file":     func(model string) *http.Request { return s.upload("/translate_file", "a.txt", "One.", "model", model) },
		"document": func(model string) *http.Request { return s.upload("/v1/document", "a.txt", "One.", "model", model) },
	}
	for kind, request := range requests {
		s.do(request("nonsense")).has(http.StatusBadRequest, "no model is called", "nonsense", "served: first, second")

		wait := s.doAsync(request("second"))
		batch := fake.Batch()
		if batch.Model != "second" {
			t.Errorf("a %s went to the model %q", kind, batch.Model)
		}
		fake.Answer(batch)
		wait().has(http.StatusOK)
	}
}
