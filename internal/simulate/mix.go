package simulate

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tarry/tarry/internal/load"
)

const (
	maxClasses   = 32
	maxSlots     = 4096
	maxSentences = 3_000_000
	maxCost      = 10 * time.Minute
)

// A Mix is traffic, and the server that handles it.
type Mix struct {
	Classes []load.Class
	// Bulk sentences, of BulkPatience, are outstanding all the time.
	Bulk         int
	BulkPatience int32
	// Even spaces each class's arrivals evenly, instead of at random.
	Even bool
	// Span is how long sentences arrive.
	Span time.Duration

	Slots, ExpressSlots, BatchSentences, MaxQueued int
	// A batch takes BatchCost, and SentenceCost for each of its sentences.
	BatchCost, SentenceCost time.Duration
}

func (m Mix) cost(sentences int) time.Duration {
	return m.BatchCost + time.Duration(sentences)*m.SentenceCost
}

// Capacity returns how many sentences a second the slots do in full batches.
func (m Mix) Capacity() float64 {
	return float64(m.Slots*m.BatchSentences) / m.cost(m.BatchSentences).Seconds()
}

// Demand returns how many paced sentences arrive in a second.
func (m Mix) Demand() (rate float64) {
	for _, c := range m.Classes {
		rate += c.Rate
	}
	return rate
}

func (m Mix) validate() error {
	switch {
	case m.Slots < 1 || m.Slots+m.ExpressSlots > maxSlots || len(m.Classes) > maxClasses:
		return fmt.Errorf("a mix has 1 to %d slots, and at most %d classes", maxSlots, maxClasses)
	case m.BatchSentences < 1 || m.MaxQueued < max(m.BatchSentences, m.Bulk) || m.MaxQueued > maxSentences:
		return fmt.Errorf("the queue must hold a batch and the bulk work, and at most %d sentences", maxSentences)
	case m.BatchCost+m.SentenceCost <= 0 || max(m.BatchCost, m.SentenceCost) > maxCost:
		return errors.New("a batch needs a cost, of at most 10m and 10m a sentence")
	}
	rate := m.Demand()
	if m.Bulk > 0 {
		rate += m.Capacity()
	}
	if n := rate * m.Span.Seconds(); n > maxSentences || m.Span > maxSpan {
		return fmt.Errorf("that is about %.0f sentences, and the limit is %d; simulate a shorter time", n, maxSentences)
	}
	return nil
}

// An Order is a way of choosing the next sentence.
type Order string

const (
	// ByPatience is Tarry's order.
	ByPatience Order = "patience"
	// FIFO is the order of arrival.
	FIFO Order = "fifo"
	// Strict always prefers the lower patience, however long the higher has waited.
	Strict Order = "strict"
)

// patience returns the patience with which the real scheduler gives this order.
func (o Order) patience(p int32, mix Mix) int32 {
	switch {
	case o == FIFO:
		return 0
	case o == ByPatience || p < 0:
		return p
	}
	// Each step is more than all the sentences that are played.
	const step = 1 << 24
	lower := int32(0)
	for _, c := range append(slices.Clip(mix.Classes), load.Class{Patience: mix.BulkPatience}) {
		if c.Patience >= 0 && c.Patience < p {
			lower++
		}
	}
	return lower * step
}

// A Forecast is the result of simulating a mix under one order.
type Forecast struct {
	Order Order `json:"order"`
	// Busy is the share of the slots' time that they had a batch.
	Busy    float64         `json:"busy"`
	Classes []ClassForecast `json:"classes"`

	Timeline Timeline `json:"-"`
}

// A ClassForecast is one class's part of a forecast.
type ClassForecast struct {
	Patience  int32   `json:"patience"`
	Bulk      bool    `json:"bulk"`
	PerSecond float64 `json:"sentences_per_second"`
	// Refused counts the sentences that found the queue full.
	Refused int `json:"refused"`
	// Wait is until a slot takes a sentence, and Latency until its batch has ended.
	Wait    load.Summary `json:"wait"`
	Latency load.Summary `json:"latency"`
}

// Compare plays the same arrivals under each order.
func Compare(mix Mix) ([]Forecast, error) {
	if err := mix.validate(); err != nil {
		return nil, err
	}
	var forecasts []Forecast
	for _, order := range []Order{ByPatience, FIFO, Strict} {
		s := newServer(mix, order)
		s.run()
		f := Forecast{
			Order:    order,
			Busy:     rounded(s.busy / float64(mix.Slots) / float64(mix.Span)),
			Timeline: Timeline{Title: "sentences waiting, by patience, under the order " + string(order), Span: mix.Span},
		}
		for _, c := range s.classes() {
			span := mix.Span
			if c == s.bulk { // The server sets its rate, so the time of the last replies counts.
				span = max(span, s.now)
			}
			f.Classes = append(f.Classes, ClassForecast{
				Patience: c.Patience, Bulk: c == s.bulk, Refused: c.refused,
				PerSecond: rounded(float64(len(c.latencies)) / span.Seconds()),
				Wait:      load.Summarize(c.waits), Latency: load.Summarize(c.latencies),
			})
			f.Timeline.Rows = append(f.Timeline.Rows, c.row(mix.Span))
		}
		forecasts = append(forecasts, f)
	}
	return forecasts, nil
}

func (c *class) row(span time.Duration) Row {
	row := Row{Label: fmt.Sprint(c.Patience), Peak: slices.Max(c.depths[:])}
	at := func(i int) time.Duration { return time.Duration(float64(span) * float64(i) / depthSamples) }
	for i, depth := range c.depths {
		row.Bars = append(row.Bars, Bar{From: at(i), To: at(i + 1), Mark: Waiting, Level: depth})
	}
	return row
}
