package main

import "testing"

func TestRows(t *testing.T) {
	for _, c := range []struct {
		name string
		got  row
		want string
	}{
		{
			"a round is compared with itself",
			roundsRow("m", []float64{200, 900, 600}, []float64{100, 300, 400}, atLeast(1.5)),
			"| m | 600 | 300 | 2.00 | 1.50 to 3.00 | at least 1.5 |",
		},
		{
			"two rounds have their mean as the median",
			roundsRow("m", []float64{10, 14}, []float64{10, 10}, atLeast(1.25)),
			"| m | 12.0 | 10.0 | 1.20 | 1.00 to 1.40 | at least 1.25, **missed** |",
		},
		{
			"a sentence is compared with itself",
			latencyRow("m", [][]float64{{1, 2, 30}, {4, 8}}, [][]float64{{1, 1, 10}, {1, 1}}, atMost(3)),
			"| m | 4.00 | 1.00 | 3.00 | 2.00 to 6.00 | at most 3 |",
		},
		{
			"a high percentile of few samples is the worst",
			ratioRow("m", [][]float64{{1, 2, 30}}, [][]float64{{1, 1, 10}}, 95, target{}),
			"| m | 30.0 | 10.0 | 3.00 | 3.00 to 3.00 |  |",
		},
		{
			"a small ratio keeps its digits",
			roundsRow("m", []float64{3}, []float64{7000}, atMost(0.03)),
			"| m | 3.00 | 7000 | 0.00043 | 0.00043 to 0.00043 | at most 0.03 |",
		},
		{
			"scores are subtracted",
			scoreRow("m", 62.1, 62.45, atLeast(-0.3)),
			"| m | 62.10 | 62.45 | -0.35 |  | at least -0.3, **missed** |",
		},
		{
			"a figure is judged before it is rounded",
			figureRow("m", 150.4, atMost(150)),
			"| m | 150 |  |  |  | at most 150, **missed** |",
		},
	} {
		if got := c.got.String(); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}
