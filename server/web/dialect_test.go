package web

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/server/web/internal/translate"
	"github.com/tarry/tarry/server/web/internal/transport"
)

func TestAnotherDialectHasItsOwnKeySchemeErrorsAndRoutes(t *testing.T) {
	s := serve(t, Config{}, withKeys(t, "- {name: a, key: a}"))
	format := transport.BodyFormat[[]string]{
		FindKey: func(*http.Request, []byte) (string, error) { return "", nil },
		Parse:   func(_ *transport.Request, body []byte) ([]string, error) { return strings.Fields(string(body)), nil },
	}
	handler := transport.WithBody(format, func(w http.ResponseWriter, r *transport.Request, words []string) error {
		texts, err := translate.NewTexts(r, "word", words)
		if err != nil {
			return err
		}
		result, err := s.front.service.TranslateTexts(r, client.Request{Source: "en", Target: "de"}, texts)
		if err == nil {
			fmt.Fprint(w, result.Translations)
		}
		return err
	})
	s.front.server.Mount(transport.Dialect{
		AuthScheme: "Toy",
		ErrNoKey:   transport.Errorf(http.StatusUnauthorized, "no key"),
		WriteError: func(w http.ResponseWriter, e *transport.Error) { http.Error(w, "toy: "+e.Message, e.Status) },
	}, transport.Routes{CrossOrigin: map[string]transport.Handler{"POST /toy": handler, "PUT /toy": handler}})

	send := func(route, body string, headers ...string) reply { // The OpenAPI description does not cover these routes.
		response, err := s.http.Do(s.request(route, "", body, headers...))
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		content, _ := io.ReadAll(response.Body)
		return reply{t: t, status: response.StatusCode, header: response.Header, body: string(content)}
	}
	send("POST /toy", "one two", "Authorization", "Toy a").has(200, "[ONE TWO]")
	send("POST /toy", "one", "Authorization", "Bearer a").has(401, "toy: no key")
	send("PUT /toy", "one refuse", "Authorization", "Toy a").has(500, "toy: word[1]: ")
	send("OPTIONS /toy", "", "Origin", "https://example.com", "Access-Control-Request-Method", "PUT").
		hasHeader("Access-Control-Allow-Methods", "PUT")
	s.do(s.text(`"one"`, "Authorization", "Toy a")).has(400, "needs an API key")
}
