package request

import (
	"strconv"
	"testing"

	"github.com/tarry/tarry/server/internal/budget"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

func TestAKeyHoldsNothingOnceItsWorkEnds(t *testing.T) {
	limits := budget.Limits{Window: 10, WindowBytes: 10, MaxHeldBytes: 10, MaxStreams: 1}
	s := open(t, newService(t, limits))
	for i := range 60 { // text that is in its target language needs no engine
		_ = s.Submit(t.Context(), &tarryv1.Submit{Text: "a", Source: "de", Target: "de", Key: strconv.Itoa(i), Overlap: tarryv1.Overlap(i % 6)})
		if reply, err := s.Next(t.Context()); err != nil || reply.GetText() != "a" || len(s.overlaps) != 0 {
			t.Fatalf("got %v, %v, with %d keys held", reply, err, len(s.overlaps))
		}
	}
}
