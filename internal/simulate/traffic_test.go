package simulate

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/tarry/tarry/internal/load"
)

func oneAtATime(classes ...load.Class) Mix {
	return Mix{Classes: classes, Span: 5 * time.Hour, Slots: 1, BatchSentences: 1, MaxQueued: 100_000, BatchCost: 100 * time.Millisecond}
}

func near(got, want float64) bool { return math.Abs(got-want) <= 0.05*want }

// With a fixed service time S, total load ρ and loads ρ₁ and ρ₂, queueing theory gives the mean
// waits: W₀ = ρS/2, FIFO W₀/(1-ρ), and by strict priority W₀/(1-ρ₁) and W₀/((1-ρ₁)(1-ρ)).
func TestWaitsAgreeWithQueueingTheory(t *testing.T) {
	forecasts := must(Compare(oneAtATime(load.Class{Patience: 0, Rate: 3}, load.Class{Patience: 2, Rate: 4})))
	wait := func(order, class int) float64 { return forecasts[order].Classes[class].Wait.Mean }
	if !near(wait(1, 0), 35/0.3) || !near(wait(1, 1), 35/0.3) || !near(wait(2, 0), 35/0.7) || !near(wait(2, 1), 35/0.7/0.3) || !near(forecasts[0].Busy, 0.7) {
		t.Errorf("got %+v", forecasts)
	}
	if wait(0, 0) <= wait(2, 0) || wait(0, 0) >= wait(1, 0) {
		t.Errorf("a small patience should lie between strict priority and FIFO: %v, %v, %v", wait(2, 0), wait(0, 0), wait(1, 0))
	}
}

func TestAnExpressSlotStartsAtOnceAndBorrowsItsTime(t *testing.T) {
	mix := oneAtATime(load.Class{Patience: -1, Rate: 2})
	mix.Span, mix.Even, mix.ExpressSlots, mix.Bulk, mix.BulkPatience = time.Hour, true, 1, 50, 1000
	forecasts := must(Compare(mix))
	urgent, bulk, fifo := forecasts[0].Classes[0], forecasts[0].Classes[1], forecasts[1].Classes[0]
	if urgent.Wait.Max != 0 || urgent.Latency.Max != 100 || !bulk.Bulk || !near(bulk.PerSecond, 8) || fifo.Wait.P50 < 5000 {
		t.Errorf("urgent %+v, bulk %+v, urgent under FIFO %+v", urgent, bulk, fifo)
	}
}

func TestAFullQueueRefuses(t *testing.T) {
	mix := oneAtATime(load.Class{Rate: 20})
	mix.Span, mix.MaxQueued = 1000*time.Second, 10
	if c := must(Compare(mix))[0].Classes[0]; !near(float64(c.Refused), 10_000) || c.Latency.Max > 1000 {
		t.Errorf("got %+v", c)
	}
}

func TestAMixPastALimitIsRefused(t *testing.T) {
	for want, change := range map[string]func(*Mix){
		"shorter time": func(m *Mix) { m.Span = 1000 * time.Hour },
		"4096 slots":   func(m *Mix) { m.Slots = maxSlots + 1 },
		"needs a cost": func(m *Mix) { m.BatchCost = 0 },
		"must hold":    func(m *Mix) { m.Bulk = m.MaxQueued + 1 },
	} {
		mix := oneAtATime(load.Class{Rate: 1})
		change(&mix)
		if _, err := Compare(mix); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
