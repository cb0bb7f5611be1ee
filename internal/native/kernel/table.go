package kernel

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
