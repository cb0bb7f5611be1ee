package deepl

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/tarry/tarry/internal/glossary"
	"github.com/tarry/tarry/internal/lang"
)

// maxEntries bounds a dictionary, as it does a glossary's file.
const maxEntries = 100_000

// A pair holds two results of [baseCode].
type pair struct {
	Source string `json:"source_lang"`
	Target string `json:"target_lang"`
}

func (p pair) compare(other pair) int {
	return cmp.Or(cmp.Compare(p.Source, other.Source), cmp.Compare(p.Target, other.Target))
}

// A dictionary is a glossary's terms for one pair. It never changes. Its exported fields are stored.
type dictionary struct {
	pair
	Entries string `json:"entries"` // as TSV

	count int
	terms *glossary.Glossary
}

func newDictionary(languages pair, terms []glossary.Term) *dictionary {
	lines := make([]string, len(terms))
	for i, t := range terms {
		lines[i] = t.Source + "\t" + t.Target
	}
	d := &dictionary{pair: languages, Entries: strings.Join(lines, "\n"), count: len(terms)}
	d.terms = glossary.New(d.list()) // The given terms may point into a body that is far longer.
	return d
}

// list returns the terms in their order.
func (d *dictionary) list() []glossary.Term {
	terms := make([]glossary.Term, 0, d.count)
	for line := range strings.SplitSeq(d.Entries, "\n") {
		source, target, _ := strings.Cut(line, "\t")
		terms = append(terms, glossary.Term{Source: source, Target: target})
	}
	return terms
}

// bytes returns the memory that the dictionary holds.
func (d *dictionary) bytes() int {
	const baseBytes, entryBytes, copies = 256, 128, 3
	return baseBytes + d.count*entryBytes + copies*len(d.Entries)
}

// buildBytes returns the most memory that it takes to make a dictionary of some entries.
func buildBytes(entries string) int {
	const entryBytes, cellBytes, copies = 512, 96, 6
	lines := 1 + max(strings.Count(entries, "\n"), strings.Count(entries, "\r"))
	return min(lines, maxEntries)*entryBytes + strings.Count(entries, ",")*cellBytes + copies*len(entries)
}

// merged returns a dictionary that also has another's terms, which replace those with the same source.
func (d *dictionary) merged(newer *dictionary) (*dictionary, error) {
	added := newer.list()
	isReplaced := make(map[string]bool, len(added))
	for _, t := range added {
		isReplaced[t.Source] = true
	}
	terms := append(slices.DeleteFunc(d.list(), func(t glossary.Term) bool { return isReplaced[t.Source] }), added...)
	if len(terms) > maxEntries {
		return nil, errTooManyEntries
	}
	return newDictionary(d.pair, terms), nil
}

var errTooManyEntries = fmt.Errorf("a dictionary may have at most %d entries", maxEntries)

// parseDictionary reads entries in the format "tsv" or "csv". Its errors quote no term.
func parseDictionary(languages pair, entries, format string) (*dictionary, error) {
	entries = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(entries, "\uFEFF"))
	list := &termList{languages: languages, indexOf: make(map[string]int)}
	read := list.readTSV
	if format == "csv" {
		read = list.readCSV
	}
	line, err := read(entries)
	switch {
	case err != nil:
		return nil, fmt.Errorf("line %d: %w", line, err)
	case len(list.terms) == 0:
		return nil, fmt.Errorf("there are none from %s to %s", languages.Source, languages.Target)
	}
	return newDictionary(languages, list.terms), nil
}

// A termList is a dictionary that is being read.
type termList struct {
	languages pair
	terms     []glossary.Term
	indexOf   map[string]int // by source
}

// readTSV takes quotes as text, as DeepL does. With an error, it returns that line's number.
func (l *termList) readTSV(entries string) (number int, err error) {
	for line := range strings.Lines(entries) {
		number++
		if strings.TrimSpace(line) == "" {
			continue
		}
		source, target, _ := strings.Cut(line, "\t")
		if err := l.add(source, target); err != nil {
			return number, err
		}
	}
	return number, nil
}

// readCSV is like readTSV. A row may name its languages in two more cells, and is skipped if they are other ones.
func (l *termList) readCSV(entries string) (number int, err error) {
	records := csv.NewReader(strings.NewReader(entries))
	records.FieldsPerRecord, records.TrimLeadingSpace = -1, true
	for {
		cells, err := records.Read()
		if errors.Is(err, io.EOF) {
			return 0, nil
		}
		if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
			return syntax.StartLine, syntax.Err
		}
		if err := l.addRow(cells); err != nil {
			number, _ = records.FieldPos(0)
			return number, err
		}
	}
}

func (l *termList) addRow(cells []string) error {
	for len(cells) > 0 && strings.TrimSpace(cells[len(cells)-1]) == "" {
		cells = cells[:len(cells)-1]
	}
	switch {
	case len(cells) == 0:
		return nil
	case len(cells) == 1:
		return errMissingSide
	case len(cells) == 2:
		return l.add(cells[0], cells[1])
	case len(cells) != 4 || !isLanguage(cells[2]) || !isLanguage(cells[3]):
		return errors.New("a row has two terms, and then perhaps their two languages; put quotes around a term that holds a comma")
	case l.languages == pair{baseCode(strings.TrimSpace(cells[2])), baseCode(strings.TrimSpace(cells[3]))}:
		return l.add(cells[0], cells[1])
	}
	return nil
}

func isLanguage(cell string) bool {
	_, err := lang.Parse(strings.TrimSpace(cell))
	return err == nil
}

var errMissingSide = errors.New("an entry needs a term and its translation, with a tab between them in TSV and a comma in CSV")

// trim also drops a byte-order mark, which files that were joined have on later lines.
func trim(term string) string {
	return strings.TrimFunc(term, func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' })
}

func (l *termList) add(source, target string) error {
	term := glossary.Term{Source: trim(source), Target: trim(target)}
	earlier, isRepeated := l.indexOf[term.Source]
	switch {
	case term.Source == "" || term.Target == "":
		return errMissingSide
	case isRepeated && l.terms[earlier] == term:
		return nil
	case isRepeated:
		return errors.New("an earlier line has another translation of this term; keep one")
	case len(l.terms) == maxEntries:
		return errTooManyEntries
	}
	l.indexOf[term.Source] = len(l.terms)
	l.terms = append(l.terms, term)
	return glossary.Check(term)
}
