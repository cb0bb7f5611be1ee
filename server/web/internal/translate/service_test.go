package translate

import (
	"slices"
	"testing"

	"github.com/tarry/tarry/client"
	"github.com/tarry/tarry/internal/pipeline"
	"github.com/tarry/tarry/internal/warning"
)

func TestOnlyAReplyWithAMessageCostsAnAllocation(t *testing.T) {
	texts := Texts{field: "q", values: []string{"one", "two"}}
	result := Result{Translations: make([]string, 2), prefix: texts.prefix}
	piece := pipeline.Piece{Index: 1}
	if n := testing.AllocsPerRun(10, func() { _ = result.record(piece, client.Reply{Text: "zwei"}) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
	err := result.record(piece, client.Reply{Text: "zwei", Warnings: []string{"odd"}, WarningCodes: []warning.Code{warning.Omission}})
	if err != nil || !slices.Equal(result.Warnings, []warning.Warning{{Code: warning.Omission, Text: "q[1]: odd"}}) {
		t.Errorf("got %v, %v", result.Warnings, err)
	}
}
