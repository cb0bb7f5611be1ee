package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/tarry/tarry/internal/simulate"
)

func (o *simulateOptions) simulateTraffic() (s simulation, err error) {
	mix := o.mix
	mix.Span = cmp.Or(o.span, 10*time.Minute)
	// In a configuration file, 0 leaves these two to the engine, and there is none here.
	mix.Slots = cmp.Or(mix.Slots, 2)
	mix.BatchSentences = cmp.Or(mix.BatchSentences, 32)
	if mix.BatchCost+mix.SentenceCost == 0 {
		return s, errors.New("traffic needs what a batch takes, as in --batch-cost 150ms --sentence-cost 25ms")
	}
	mix.Classes, err = parseClasses(o.classes)
	if err != nil {
		return s, err
	}
	forecasts, err := simulate.Compare(mix)
	if err != nil {
		return s, err
	}
	return simulation{
		data:      forecasts,
		timelines: []simulate.Timeline{forecasts[0].Timeline},
		print:     func(w io.Writer) error { return printForecasts(w, mix, forecasts) },
	}, nil
}

func printForecasts(out io.Writer, mix simulate.Mix, forecasts []simulate.Forecast) error {
	w := newTable(out)
	fmt.Fprintln(w, "TRAFFIC\tPATIENCE\tORDER\tPER SECOND\tREFUSED\tWAIT P50\tP95\tP99\tMAX")
	for i, class := range forecasts[0].Classes {
		name := "paced"
		if class.Bulk {
			name = "bulk"
		}
		for _, f := range forecasts {
			c := f.Classes[i]
			fmt.Fprintf(w, "%s\t%d\t%s\t%.1f\t%d\t%s\n", name, c.Patience, f.Order, c.PerSecond, c.Refused, percentiles(c.Wait))
		}
	}
	fmt.Fprintf(w, "\nIn full batches the slots do %.1f sentences a second, and the paced classes ask for %.1f.\n",
		mix.Capacity(), mix.Demand())
	if mix.Demand() >= mix.Capacity() {
		fmt.Fprintf(w, "warning: the queue only grows. That traffic needs at least %d slots.\n",
			int(mix.Demand()/mix.Capacity()*float64(mix.Slots))+1)
	}
	return w.Flush()
}
