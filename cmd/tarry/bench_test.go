package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/load"
)

func TestBenchSendsEverySentenceOncePastTheCache(t *testing.T) {
	address, _ := startServe(t, uppercaseEngine())
	out := tarry(t, strings.Repeat("Same! Same!\r\n\n", 50)+"I refuse.", "bench", "--server", address, "--class=none", "--once", "--json", "-")
	var report load.Report
	if err := json.Unmarshal([]byte(out.stdout), &report); err != nil || report.Bulk.Latency.Count != 100 || report.Bulk.Failed != 1 {
		t.Errorf("got %+v, %v", out, err)
	}
	expectParts(t, tarry(t, "", "status", "--server", address).stdout, "with 0 hits")
}

func TestBenchPrintsARowForEachClass(t *testing.T) {
	out := tarry(t, "", "bench", uppercaseEngine(), "--duration=100ms", "--class=patience=-7,rate=100", "--class=patience=42,rate=100")
	expectParts(t, out.stdout, "sentences a second", "P95", "paced    -7 ", "paced    42 ")
}

func TestBenchRefusesWithTheCause(t *testing.T) {
	tarry(t, "", "bench", uppercaseEngine(), "--class=urgent").expect(t, 1, "", `--class urgent: "urgent" is not patience`)
	tarry(t, "", "bench", uppercaseEngine(), "--to=ja").expect(t, 1, "", "nothing translates into ja")
	tarry(t, "123\n", "bench", uppercaseEngine(), "-").expect(t, 1, "", "no sentence to send")
}
