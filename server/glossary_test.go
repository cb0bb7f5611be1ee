package server

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/server/internal/request"
	"github.com/tarry/tarry/worker"
)

type textRequest = tarryv1.TranslateTextRequest

func (s *testServer) expectText(in *textRequest, want string) {
	s.t.Helper()
	out, err := s.TranslateText(s.ctx, in)
	if err != nil || out.GetText() != want || int(out.GetTermsRead()) != len(in.GetTerms()) {
		s.t.Errorf("got %v, %v; want %q", out, err, want)
	}
}

func writeGlossary(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestARequestsTermsWinOverTheServersAndTheCacheKeepsNeither(t *testing.T) {
	path := filepath.Join(t.TempDir(), "terms.csv")
	writeGlossary(t, path, "en,de\nqueue,Reihe\njob,Auftrag\n")
	ts := serve(t, Config{GlossaryFile: path})
	plain := &textRequest{Text: "The queue has a job.", Target: "de"}
	ts.expectText(plain, "THE Reihe HAS A Auftrag.")
	ts.expectText(&textRequest{Text: plain.GetText(), Target: "de", Terms: []*tarryv1.Term{
		{Source: "queue", Target: "Schlange"}, {Source: "job", Target: "Stelle", Language: "fr"}, {Source: "has", Language: "en-GB"},
	}}, "THE Schlange has A Auftrag.")
	ts.expectText(&textRequest{Text: "<p>A <b>queue</b> &amp; R&amp;D.</p>", Target: "de", Format: tarryv1.Format_FORMAT_HTML, Terms: []*tarryv1.Term{
		{Source: "R&D", Target: "F&E"},
	}}, "<p>A <b>Reihe</b> &amp; F&amp;E.</p>")

	before := ts.status().GetGlossaryDigest()
	writeGlossary(t, path, "nonsense")
	if err := ts.server.ReloadGlossary(); err == nil || ts.status().GetGlossaryDigest() != before {
		t.Errorf("a bad file gave %v, and the status is %v", err, ts.status())
	}
	writeGlossary(t, path, "en,de\nqueue,Stau\n")
	if err := ts.server.ReloadGlossary(); err != nil || ts.status().GetGlossaryDigest() == before {
		t.Errorf("a new file gave %v, and the status is %v", err, ts.status())
	}
	ts.expectText(plain, "THE Stau HAS A JOB.")
}

func TestAPivotKeepsItsTerms(t *testing.T) {
	words := strings.NewReplacer("La", "The", "file", "line", "The", "Die", "line", "Linie", "Reihe", "Serie", "est pleine", "is full", "is full", "ist voll")
	engine := funcEngine{
		model:  worker.Model{Name: "m", Pairs: []worker.Pair{{Source: "fr", Target: "en"}, {Source: "en", Target: "de"}}},
		answer: func(item worker.Item) worker.Result { return worker.Result{Text: words.Replace(item.Text)} },
	}
	serve(t, Config{Engines: []worker.Engine{engine}}).expectText(&textRequest{
		Text: "La file est pleine.", Source: "fr", Target: "de", Terms: []*tarryv1.Term{{Source: "file", Target: "Reihe"}},
	}, "Die Reihe ist voll.")
}

func TestAnEngineThatTakesTermsIsToldThemAndCachedByThem(t *testing.T) {
	var mu sync.Mutex
	var told [][]worker.Term
	engine := funcEngine{
		model: worker.Model{Name: "m", Pairs: []worker.Pair{{Source: "en", Target: "de"}}, TakesTerms: true},
		answer: func(item worker.Item) worker.Result {
			mu.Lock()
			defer mu.Unlock()
			terms := item.Glossary.Terms()
			told = append(told, terms)
			return worker.Result{Text: "Die " + terms[0].Target + "."}
		},
	}
	ts := serve(t, Config{Engines: []worker.Engine{engine}})
	for _, target := range []string{"Reihe", "Schlange", "Reihe"} {
		terms := []*tarryv1.Term{{Source: "job"}, {Source: "queue", Target: target}}
		ts.expectText(&textRequest{Text: "The queue.", Target: "de", Terms: terms}, "Die "+target+".")
	}
	mu.Lock()
	defer mu.Unlock()
	if want := [][]worker.Term{{{Source: "queue", Target: "Reihe"}}, {{Source: "queue", Target: "Schlange"}}}; !slices.EqualFunc(told, want, slices.Equal) {
		t.Errorf("the engine was told %v, want %v", told, want)
	}
}

func TestARequestsTermsAreBounded(t *testing.T) {
	ts := serve(t, Config{})
	long := strings.Repeat("b", 255)
	repeat := func(n int, target string) []*tarryv1.Term {
		return slices.Repeat([]*tarryv1.Term{{Source: "a", Target: target}}, n)
	}
	ts.expectText(&textRequest{Text: "a", Target: "de", Terms: repeat(request.MaxTerms, "b")}, "b")
	ts.expectText(&textRequest{Text: "a", Target: "de", Terms: repeat(request.MaxTermsBytes/256, long)}, long)
	for want, in := range map[string]*textRequest{
		"there are 1001 terms":       {Terms: repeat(request.MaxTerms+1, "b")},
		"the terms have 65792 bytes": {Terms: repeat(request.MaxTermsBytes/256+1, long)},
		"terms[0]: a term may hold":  {Terms: repeat(1, "b\nc")},
		"terms[0]: a term needs":     {Terms: []*tarryv1.Term{{}}},
		"not a language tag":         {Terms: []*tarryv1.Term{{Source: "a", Language: "English"}}},
		"with its terms":             {Text: strings.Repeat("a ", 13_000), Terms: repeat(1, long)},
	} {
		in.Target = "de"
		if _, err := ts.TranslateText(ts.ctx, in); status.Code(err) != codes.InvalidArgument || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}

	s := ts.open()
	s.send(submitMessage(&tarryv1.Submit{Terms: repeat(quota.MaxListItems, "")}))
	s.expect("", tarryv1.ErrorReason_ERROR_REASON_TOO_LARGE)
	s.send(submitMessage(&tarryv1.Submit{Terms: repeat(quota.MaxListItems+1, "")}))
	s.expectEnd(codes.ResourceExhausted)
}
