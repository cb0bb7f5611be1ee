package deepl

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/server/web/internal/form"
	"github.com/tarry/tarry/server/web/internal/transport"
)

// maxDictionaries bounds a glossary.
const maxDictionaries = 100

var (
	dictionaryNames = []string{"source_lang", "target_lang", "entries", "entries_format"}
	// indexedName matches a form's name for a field of one of several dictionaries.
	indexedName = regexp.MustCompile(`^dictionaries\[(0|[1-9]\d{0,2})\]\.(` + strings.Join(dictionaryNames, "|") + `)$`)

	errTooManyDictionaries = transport.BadRequest("a glossary may have at most %d dictionaries", maxDictionaries)
)

func isDictionaryField(name string) bool {
	return name == "dictionaries" || slices.Contains(dictionaryNames, name) || indexedName.MatchString(name)
}

// dictionaryParams are the fields that describe a dictionary.
type dictionaryParams struct {
	prefix                          string // comes before their names in a message
	source, target, entries, format string
}

// add reads the fields whose names start with a prefix.
func (d *dictionaryParams) add(from *form.Fields, prefix string) error {
	return cmp.Or(
		from.Scalar(prefix+"source_lang", &d.source), from.Scalar(prefix+"target_lang", &d.target),
		from.Text(prefix+"entries", &d.entries), from.Scalar(prefix+"entries_format", &d.format))
}

func indexedPrefix(i int) string { return "dictionaries[" + strconv.Itoa(i) + "]." }

func (p *params) addDictionaries(from *form.Fields) error {
	if err := p.dictionary.add(from, ""); err != nil {
		return err
	}
	if from.JSON("dictionaries") != nil {
		return p.addJSONDictionaries(from.JSON("dictionaries"))
	}
	if from.Count("dictionaries") > 0 {
		return transport.BadRequest("a form gives dictionaries as fields such as dictionaries[0].entries")
	}
	count := 0
	for name := range from.Names() {
		if match := indexedName.FindStringSubmatch(name); match != nil {
			index, _ := strconv.Atoi(match[1])
			count = max(count, index+1)
		}
	}
	if count > maxDictionaries {
		return errTooManyDictionaries
	}
	for i := range count {
		d := dictionaryParams{prefix: indexedPrefix(i)}
		if err := d.add(from, d.prefix); err != nil {
			return err
		}
		p.dictionaries = append(p.dictionaries, d)
	}
	return nil
}

func (p *params) addJSONDictionaries(raw []byte) error {
	count, isArray := form.CountItems(raw)
	if count > maxDictionaries {
		return errTooManyDictionaries
	}
	var items []struct {
		pair
		Entries string `json:"entries"`
		Format  string `json:"entries_format"`
	}
	if !isArray || json.Unmarshal(raw, &items) != nil {
		return transport.BadRequest("dictionaries must be an array of objects with the strings %s", strings.Join(dictionaryNames, ", "))
	}
	for i, item := range items {
		p.dictionaries = append(p.dictionaries, dictionaryParams{indexedPrefix(i), item.Source, item.Target, item.Entries, item.Format})
	}
	return nil
}

func (d dictionaryParams) pair() (pair, error) {
	err := cmp.Or(checkLanguage(d.prefix+"source_lang", d.source), checkLanguage(d.prefix+"target_lang", d.target))
	if err != nil {
		return pair{}, err
	}
	return pair{baseCode(d.source), baseCode(d.target)}, nil
}

// build makes the dictionary, and charges an admitted request for it.
func (d dictionaryParams) build(r *transport.Request) (built *dictionary, err error) {
	languages, err := d.pair()
	format := strings.ToLower(cmp.Or(d.format, "tsv"))
	switch {
	case err != nil:
		return nil, err
	case languages.Source == languages.Target:
		return nil, transport.BadRequest("%ssource_lang and target_lang must be different languages", d.prefix)
	case format != "tsv" && format != "csv":
		return nil, transport.BadRequest("%sentries_format must be tsv or csv, not %.40q", d.prefix, d.format)
	}
	err = r.Parse(quota.Patient, buildBytes(d.entries), func() (err error) {
		built, err = parseDictionary(languages, d.entries, format)
		return badEntries(d.prefix, err)
	})
	if err != nil {
		return nil, err
	}
	return built, r.Charge(quota.Patient, built.bytes())
}

// badEntries returns nil for nil.
func badEntries(prefix string, err error) error {
	if err == nil {
		return nil
	}
	return transport.BadRequest("%sentries: %v", prefix, err)
}

// buildAll admits a request, and makes its dictionaries.
func buildAll(r *transport.Request, all ...dictionaryParams) (built []*dictionary, err error) {
	bytes := 0
	for _, d := range all {
		bytes += len(d.entries)
	}
	if err := r.Admit(quota.Normal, bytes); err != nil {
		return nil, err
	}
	for _, d := range all {
		next, err := d.build(r)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(built, func(earlier *dictionary) bool { return earlier.pair == next.pair }) {
			return nil, transport.BadRequest("there are two dictionaries from %s to %s", next.Source, next.Target)
		}
		built = append(built, next)
	}
	return built, nil
}
