package glossary

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/internal/textfile"
)

// The limits of a file. Its size has the limit of any document.
const (
	maxRows    = 100_000
	maxColumns = 128
)

// Load reads the glossary at a path. It returns nil if the path is empty.
func Load(path string) (*File, error) {
	if path == "" {
		return nil, nil
	}
	return Read(path, func() (io.ReadCloser, error) { return os.Open(path) })
}

// Read reads a glossary as a spreadsheet saves it: with commas, semicolons or tabs, in UTF-8 or
// in UTF-16 with a byte-order mark. It ignores the columns whose heading is no language tag.
func Read(name string, open func() (io.ReadCloser, error)) (*File, error) {
	input := textfile.Input{Name: name, Open: open, EncodingAdvice: `save it as "CSV UTF-8"`}
	input.Format = document.Text
	decoded, err := input.Decode()
	if err != nil {
		return nil, err
	}
	content := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(decoded.Text)
	t := table{File: &File{name: name, pairs: make(map[[2]int]*Glossary)}, firstRows: make(map[string]firstRow)}
	records := newCSVReader(content)
	for {
		record, err := records.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf("%s, line %d: %w", name, syntax.StartLine, syntax.Err)
		}
		line, _ := records.FieldPos(0)
		if err := t.add(record, line); err != nil {
			return nil, fmt.Errorf("%s, line %d: %w", name, line, err)
		}
	}
	if t.languages == nil {
		return nil, fmt.Errorf("%s is empty; %w", name, errHeader)
	}
	t.digest = t.hash()
	return t.File, nil
}

// ReadBytes returns an upper bound on the heap that [Read] holds for a file.
func ReadBytes(file []byte) int {
	const (
		rowBytes   = maxColumns*16 + 512 // A row has a string for each language, and an entry in a map.
		cellBytes  = 192                 // The CSV reader keeps a string, an index and a position for each, in slices that grow.
		fileCopies = 16
		fixedBytes = 1 << 20
	)
	lines, cells := 1, 1
	for _, b := range file {
		switch b {
		case '\n', '\r':
			lines++
		case ',', ';', '\t':
			cells++
		}
	}
	return fixedBytes + fileCopies*len(file) + lines*rowBytes + cells*cellBytes
}

// newCSVReader returns a reader for the separator that comes first in the header.
func newCSVReader(content string) *csv.Reader {
	r := csv.NewReader(strings.NewReader(content))
	if i := strings.IndexAny(content, ",;\t"); i >= 0 {
		r.Comma = rune(content[i])
	}
	r.FieldsPerRecord = -1
	r.LazyQuotes = r.Comma == '\t' // Some spreadsheets quote nothing in TSV.
	r.TrimLeadingSpace = r.Comma != '\t'
	return r
}

// A table is a file that is being read.
type table struct {
	*File
	width     int                 // of the header
	columns   []int               // where each language is in a record
	firstRows map[string]firstRow // by the term in the first language
}

type firstRow struct{ index, line int }

var errHeader = errors.New("the first row needs at least two language tags, such as en,de")

func (t *table) add(record []string, line int) error {
	for len(record) > 0 && strings.TrimSpace(record[len(record)-1]) == "" {
		record = record[:len(record)-1]
	}
	switch {
	case len(record) == 0:
		return nil
	case t.languages == nil:
		return t.addHeader(record)
	case len(record) > t.width:
		return fmt.Errorf("the row has %d cells, and the first row only %d; put quotes around a term that holds the separator", len(record), t.width)
	}
	row := make([]string, len(t.columns))
	for i, column := range t.columns {
		if column < len(record) {
			row[i] = clean(record[column])
		}
		if err := checkSide(row[i]); err != nil {
			return fmt.Errorf("column %v: %w", t.languages[i], err)
		}
	}
	return t.addRow(row, line)
}

func (t *table) addHeader(record []string) error {
	if len(record) > maxColumns {
		return fmt.Errorf("there are %d columns; the limit is %d", len(record), maxColumns)
	}
	t.width = len(record)
	for column, heading := range record {
		tag, err := lang.Parse(strings.TrimSpace(heading))
		if err != nil {
			continue
		}
		if slices.Contains(t.languages, tag) {
			return fmt.Errorf("there are two columns for %v", tag)
		}
		t.languages, t.columns = append(t.languages, tag), append(t.columns, column)
	}
	if len(t.languages) < 2 {
		return errHeader
	}
	return nil
}

// addRow refuses a second translation of a term in the first language. The other languages may
// repeat a term, because several terms can have the same translation.
func (t *table) addRow(row []string, line int) error {
	term := normalize(row[0])
	earlier, isRepeated := t.firstRows[term]
	switch {
	case cmp.Or(row...) == "", isRepeated && slices.Equal(row, t.rows[earlier.index]):
		return nil
	case isRepeated:
		return fmt.Errorf("line %d has another translation of this term; keep one", earlier.line)
	case len(t.rows) == maxRows:
		return fmt.Errorf("a glossary may have at most %d terms", maxRows)
	case term != "":
		t.firstRows[term] = firstRow{len(t.rows), line}
	}
	t.rows = append(t.rows, row)
	return nil
}
