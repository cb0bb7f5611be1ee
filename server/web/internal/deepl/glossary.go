package deepl

import (
	"io"
	"net/http"
	"strings"

	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/server/web/internal/transport"
)

// Versions 2 and 3 of the API show the same glossaries. Version 2 knows only those with one dictionary, and cannot edit them.

// timeLayout always has a fraction, without which DeepL's Python client fails.
const timeLayout = "2006-01-02T15:04:05.000000Z"

type dictionaryInfo struct {
	pair
	EntryCount int `json:"entry_count"`
}

type glossaryInfo struct {
	ID      string `json:"glossary_id"`
	Name    string `json:"name"`
	Created string `json:"creation_time"`
}

type glossaryV2 struct {
	glossaryInfo
	dictionaryInfo
	Ready bool `json:"ready"`
}

type glossaryV3 struct {
	glossaryInfo
	Dictionaries []dictionaryInfo `json:"dictionaries"`
}

func (d *dictionary) info() dictionaryInfo { return dictionaryInfo{d.pair, d.count} }

func (g *storedGlossary) info() glossaryInfo {
	return glossaryInfo{g.ID, g.Name, g.Created.UTC().Format(timeLayout)}
}

// v2 needs a glossary with one dictionary.
func (g *storedGlossary) v2() glossaryV2 { return glossaryV2{g.info(), g.Dictionaries[0].info(), true} }

func (g *storedGlossary) v3() glossaryV3 {
	reply := glossaryV3{g.info(), []dictionaryInfo{}}
	for _, d := range g.Dictionaries {
		reply.Dictionaries = append(reply.Dictionaries, d.info())
	}
	return reply
}

func (a *api) create(r *transport.Request, name string, all ...dictionaryParams) (*storedGlossary, error) {
	if strings.TrimSpace(name) == "" {
		return nil, transport.BadRequest("name is required")
	}
	if len(all) == 0 {
		return nil, transport.BadRequest("dictionaries is required")
	}
	dictionaries, err := buildAll(r, all...)
	if err != nil {
		return nil, err
	}
	return a.glossaries.create(r.Owner(), name, dictionaries)
}

func (a *api) serveCreateV2(w http.ResponseWriter, r *transport.Request, p *params) error {
	g, err := a.create(r, p.scalars["name"], p.dictionary)
	if err == nil {
		transport.WriteJSON(w, http.StatusCreated, g.v2())
	}
	return err
}

func (a *api) serveCreateV3(w http.ResponseWriter, r *transport.Request, p *params) error {
	g, err := a.create(r, p.scalars["name"], p.dictionaries...)
	if err == nil {
		transport.WriteJSON(w, http.StatusCreated, g.v3())
	}
	return err
}

// list returns the request's glossaries, and charges it for a reply that describes them.
func (a *api) list(r *transport.Request) ([]*storedGlossary, error) {
	const itemBytes, nameCopies = 256, 12 // JSON may escape each byte as six, in a buffer that doubles.
	all, bytes := a.glossaries.list(r.Owner()), 0
	for _, g := range all {
		bytes += nameCopies*len(g.Name) + (2+len(g.Dictionaries))*itemBytes
	}
	return all, r.Admit(quota.Normal, bytes)
}

func (a *api) serveListV2(w http.ResponseWriter, r *transport.Request, _ *params) error {
	all, err := a.list(r)
	if err != nil {
		return err
	}
	infos := []glossaryV2{}
	for _, g := range all {
		if len(g.Dictionaries) == 1 {
			infos = append(infos, g.v2())
		}
	}
	transport.WriteJSON(w, http.StatusOK, map[string]any{"glossaries": infos})
	return nil
}

func (a *api) serveListV3(w http.ResponseWriter, r *transport.Request, _ *params) error {
	all, err := a.list(r)
	if err != nil {
		return err
	}
	infos := []glossaryV3{}
	for _, g := range all {
		infos = append(infos, g.v3())
	}
	transport.WriteJSON(w, http.StatusOK, map[string]any{"glossaries": infos})
	return nil
}

func (a *api) getV2(r *transport.Request) (*storedGlossary, error) {
	g, err := a.glossaries.get(r.Owner(), r.PathValue("id"))
	if err == nil && len(g.Dictionaries) != 1 {
		return nil, transport.BadRequest("the glossary has %d dictionaries, so it needs /v3/glossaries", len(g.Dictionaries))
	}
	return g, err
}

func (a *api) serveGetV2(w http.ResponseWriter, r *transport.Request, _ *params) error {
	g, err := a.getV2(r)
	if err == nil {
		transport.WriteJSON(w, http.StatusOK, g.v2())
	}
	return err
}

func (a *api) serveGetV3(w http.ResponseWriter, r *transport.Request, _ *params) error {
	g, err := a.glossaries.get(r.Owner(), r.PathValue("id"))
	if err == nil {
		transport.WriteJSON(w, http.StatusOK, g.v3())
	}
	return err
}

// admitEntries charges a request for a reply with a dictionary's entries.
func admitEntries(r *transport.Request, d *dictionary) error {
	const copies = 5 // The entries, and twice their escaped form.
	return r.Admit(quota.Normal, copies*len(d.Entries))
}

func (a *api) serveEntriesV2(w http.ResponseWriter, r *transport.Request, _ *params) error {
	g, err := a.getV2(r)
	if err != nil {
		return err
	}
	entries := g.Dictionaries[0].Entries
	if err := admitEntries(r, g.Dictionaries[0]); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/tab-separated-values; charset=utf-8")
	_, _ = io.WriteString(w, entries) // Nothing can be done for a client that has gone.
	return nil
}

func (a *api) serveEntriesV3(w http.ResponseWriter, r *transport.Request, p *params) error {
	g, err := a.glossaries.get(r.Owner(), r.PathValue("id"))
	if err != nil {
		return err
	}
	d, err := namedDictionary(g, p)
	if err != nil {
		return err
	}
	if err := admitEntries(r, d); err != nil {
		return err
	}
	type entries struct {
		*dictionary
		Format string `json:"entries_format"`
	}
	transport.WriteJSON(w, http.StatusOK, map[string][]entries{"dictionaries": {{d, "tsv"}}})
	return nil
}

// namedDictionary returns the dictionary for a request's source_lang and target_lang.
func namedDictionary(g *storedGlossary, p *params) (*dictionary, error) {
	languages, err := p.dictionary.pair()
	if err != nil {
		return nil, err
	}
	d := g.dictionary(languages)
	if d == nil {
		return nil, transport.Errorf(http.StatusNotFound, "the glossary has no dictionary from %s to %s", languages.Source, languages.Target)
	}
	return d, nil
}
