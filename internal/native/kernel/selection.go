package kernel

import "slices"

const (
	// sectionRows is how many of a table's rows all selections go through before any goes on.
	// Shortlists overlap, and this way a row that they share is still in the cache.
	sectionRows = 2048
	// rowsAtOnce is how many selected rows the assembly reads side by side.
	rowsAtOnce = 4
	// rowsAhead is how far ahead of those it prefetches.
	rowsAhead = 8
)

// A Selection is a linear layer that is made of some of a table's rows.
type Selection struct {
	// Results is set by [Set.MultiplySelections]. It is padded with copies of the last result.
	Results []float32

	table        *Table
	ids          []int32   // as long as Results, plus rowsAhead
	scales, bias []float32 // as long as Results
	// starts has the place in ids at which each section starts, rounded down to rowsAtOnce,
	// and lastly the length of Results.
	starts []int
}

// Select returns the layer of the rows with these ids, which are in ascending order. scales
// and bias are those of all the table's rows.
func (t *Table) Select(ids []int32, scales, bias []float32) *Selection {
	require(len(ids) > 0 && ids[0] >= 0 && int(ids[len(ids)-1]) < t.Rows() && slices.IsSorted(ids))
	n := Pad(len(ids))
	s := &Selection{
		Results: make([]float32, n),
		table:   t,
		ids:     make([]int32, n+rowsAhead),
		scales:  make([]float32, n),
		bias:    make([]float32, n),
	}
	for i := range s.ids {
		s.ids[i] = ids[min(i, len(ids)-1)]
	}
	for i, id := range s.ids[:n] {
		s.scales[i], s.bias[i] = scales[id], bias[id]
	}
	for first := 0; first < t.Rows(); first += sectionRows {
		start, _ := slices.BinarySearch(ids, int32(first))
		s.starts = append(s.starts, start-start%rowsAtOnce)
	}
	s.starts = append(s.starts, n)
	return s
}

// MultiplySelections applies each of one or more selections of a table to its own row of x.
// It overwrites scratch.
func (s *Set) MultiplySelections(selections []*Selection, x []float32, scratch *Quantized) {
	table := selections[0].table
	require(len(x) == len(selections)*table.width)
	s.quantizeRows(scratch, x, table.width, maxLaneNorm)
	blocks := table.width / blockSize
	for section := range len(selections[0].starts) - 1 {
		for i, selection := range selections {
			require(selection.table == table)
			if from, to := selection.starts[section], selection.starts[section+1]; from < to {
				s.dotRows(selection, from, to, scratch.blocks[i*blocks:][:blocks], &scratch.rows[i])
			}
		}
	}
}

// dotRowsGo computes the results from one place to another. Both are multiples of rowsAtOnce.
func dotRowsGo(s *Selection, from, to int, x []block, row *rowScale) {
	for i := from; i < to; i++ {
		weights := s.table.row(s.ids[i])
		var sum int32
		for b := range x {
			for j, v := range &x[b].values {
				sum += int32(v) * weight(weights[b*blockSize+j])
			}
		}
		s.Results[i] = float32(sum)*row.scale*s.scales[i] + s.bias[i]
	}
}
