package kernel

import "slices"

// A Table is an int8 matrix that is stored row by row, so that any row is quick to read:
// an embedding, or an output layer of which a sentence needs few rows.
type Table struct {
	width  int     // a multiple of alignment
	values []uint8 // with weightOffset added to each
}

// NewTable returns a table of values, which holds rows of that width one after another.
func NewTable(values []int8, width int) *Table {
	t := &Table{width: Pad(width)}
	t.values = make([]uint8, len(values)/width*t.width)
	padded := make([]int8, t.width)
	for id := range int32(len(values) / width) {
		copy(padded, values[int(id)*width:][:width])
		row := t.row(id)
		for i, v := range padded {
			row[i] = stored(v)
		}
	}
	return t
}

// Rows returns how many rows the table has.
func (t *Table) Rows() int { return len(t.values) / t.width }

func (t *Table) row(id int32) []uint8 { return t.values[int(id)*t.width:][:t.width] }

// AddRow adds a row, times scale, to dst.
func (t *Table) AddRow(dst []float32, id int32, scale float32) {
	row := t.row(id)
	dst = dst[:len(row)]
	for i, b := range row {
		dst[i] += float32(weight(b)) * scale
	}
}

// A Selection is some of a table's rows, in an order.
type Selection struct {
	table *Table
	ids   []int32
}

// Select returns the selection of those rows. It keeps ids, which must not change.
func (t *Table) Select(ids []int32) Selection {
	require(len(ids) > 0 && slices.Min(ids) >= 0 && int(slices.Max(ids)) < t.Rows())
	return Selection{table: t, ids: ids}
}

// DotRows computes the dot product of x and each selected row. The i-th is dst[i] times the
// returned scale. It overwrites scratch.
func (s *Set) DotRows(dst []int32, x []float32, rows Selection, scratch *Quantized) (scale float32) {
	require(len(dst) == len(rows.ids) && len(x) == rows.table.width)
	s.quantizeRows(scratch, x, len(x), maxLaneNorm)
	s.dotRows(dst, scratch.blocks, rows.table.values, rows.ids, scratch.rows[0].offset)
	return scratch.rows[0].scale
}

// dotRowsGo has no use for offset, which the assembly adds to its sums of stored bytes.
func dotRowsGo(dst []int32, x []block, table []uint8, ids []int32, _ int32) {
	for i, id := range ids {
		row := table[int(id)*len(x)*blockSize:]
		var sum int32
		for b := range x {
			for j, v := range &x[b].values {
				sum += int32(v) * weight(row[b*blockSize+j])
			}
		}
		dst[i] = sum
	}
}
