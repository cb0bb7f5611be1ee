package web

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/enginetest"
	"github.com/tarry/tarry/internal/sample"
	"github.com/tarry/tarry/server"
)

func TestTheSampleGrowsWithTheSlots(t *testing.T) {
	for slots, want := range map[int]int{1: minSampleCopies, 8: 8, maxSampleCopies + 1: maxSampleCopies} {
		ready := strings.Replace(oneSlot, `"slots":1`, fmt.Sprintf(`"slots":%d`, slots), 1)
		s := open(t, Config{}).attach(enginetest.NewFakeEngine(t, ready).Command(), server.Config{})
		if got := strings.Count(s.get("/page/sample.txt").body, sample.Sentences()[0]); got != want {
			t.Errorf("with %d slots the sample has %d copies, want %d", slots, got, want)
		}
	}
}
