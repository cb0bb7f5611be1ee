package wire

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"

	"github.com/tarry/tarry/worker"
)

func TestAnOfferComesBackAsItWasAndAllPairsTakeLittleRoom(t *testing.T) {
	var languages []string
	for i := range 200 {
		languages = append(languages, fmt.Sprint("l", i))
	}
	want := worker.Offer{Slots: 1, ExpressSlots: 2, BatchSentences: 3, PatientBatchSentences: 4, BatchBytes: 5, Models: []worker.Model{
		{Name: "all", Pairs: pairsAmong(languages), Alphabet: "abc"},
		{Name: "nearly all", Pairs: pairsAmong(languages[:3])[1:]},
		{Name: "one", Pairs: []worker.Pair{{Source: "en", Target: "de"}}},
	}}
	want.ReservedSlots, want.Backend, want.Kernel = 6, "native", "avx2"
	ready := Ready(want)
	if got, err := Offer(ready); err != nil || !cmp.Equal(got, want) {
		t.Errorf("error %v, difference:\n%s", err, cmp.Diff(want, got))
	}
	if size := proto.Size(ready); size > 2<<10 {
		t.Errorf("it takes %d bytes", size)
	}
}
