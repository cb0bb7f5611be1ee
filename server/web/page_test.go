package web

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/enginetest"
	"github.com/tarry/tarry/internal/sample"
	"github.com/tarry/tarry/server"
)

func TestThePageAndTheSettingsOfferEveryFormat(t *testing.T) {
	s := serve(t, Config{}, server.Config{})
	page := s.get("/").has(200, `accept="`+strings.Join(document.Extensions(), ", ")+`"`, ">Plain text<", ">SRT<")
	page.hasHeader("Content-Type", "text/html; charset=utf-8")
	for _, format := range document.Formats() {
		option := `<option value="` + format.Extensions()[0] + `">` + format.Title() + "<"
		if canBePasted := strings.Contains(page.body, option); canBePasted == format.IsArchive() {
			t.Errorf("whether %s can be pasted is %v", format, canBePasted)
		}
	}
	s.get("/frontend/settings").has(200, `["`+strings.Join(document.Extensions(), `","`)+`"]`)
}

func TestTheSampleGrowsWithTheSlots(t *testing.T) {
	for slots, want := range map[int]int{1: 3, 8: 8, 65: 64} {
		ready := strings.Replace(oneSlot, `"slots":1`, fmt.Sprintf(`"slots":%d`, slots), 1)
		s := startFront(t, Config{}).attach(enginetest.NewFakeEngine(t, ready).Command(), server.Config{})
		if got := strings.Count(s.get("/page/sample.txt").body, sample.Sentences()[0]); got != want {
			t.Errorf("with %d slots the sample has %d copies, want %d", slots, got, want)
		}
	}
}
