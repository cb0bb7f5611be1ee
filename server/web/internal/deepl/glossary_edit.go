package deepl

import (
	"net/http"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/server/web/internal/transport"
)

// servePatch renames a glossary, or adds entries to its dictionaries.
func (a *api) servePatch(w http.ResponseWriter, r *transport.Request, p *params) error {
	added, err := buildAll(r, p.dictionaries...)
	if err != nil {
		return err
	}
	g, err := a.glossaries.edit(r.Owner(), r.PathValue("id"), func(g *storedGlossary) error {
		if strings.TrimSpace(p.scalars["name"]) != "" {
			g.Name = p.scalars["name"]
		}
		for _, d := range added {
			merged, err := merge(r, g.dictionary(d.pair), d)
			if err != nil {
				return err
			}
			g.put(merged)
		}
		return nil
	})
	if err == nil {
		transport.WriteJSON(w, http.StatusOK, g.v3())
	}
	return err
}

// merge adds a dictionary to an older one, which may be nil, and charges the request for the result.
func merge(r *transport.Request, older, newer *dictionary) (merged *dictionary, err error) {
	if older == nil {
		return newer, nil
	}
	err = r.Parse(quota.Patient, buildBytes(older.Entries)+buildBytes(newer.Entries), func() (err error) {
		merged, err = older.merged(newer)
		return badEntries("", err)
	})
	if err != nil {
		return nil, err
	}
	return merged, r.Charge(quota.Patient, merged.bytes())
}

func (a *api) servePutDictionary(w http.ResponseWriter, r *transport.Request, p *params) error {
	built, err := buildAll(r, p.dictionary)
	if err != nil {
		return err
	}
	_, err = a.glossaries.edit(r.Owner(), r.PathValue("id"), func(g *storedGlossary) error {
		g.put(built[0])
		return nil
	})
	if err == nil {
		transport.WriteJSON(w, http.StatusOK, built[0].info())
	}
	return err
}

func (a *api) serveDeleteDictionary(w http.ResponseWriter, r *transport.Request, p *params) error {
	if err := r.Admit(quota.Normal, 0); err != nil {
		return err
	}
	_, err := a.glossaries.edit(r.Owner(), r.PathValue("id"), func(g *storedGlossary) error {
		unwanted, err := namedDictionary(g, p)
		g.Dictionaries = slices.DeleteFunc(g.Dictionaries, func(d *dictionary) bool { return d == unwanted })
		return err
	})
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

func (a *api) serveDelete(w http.ResponseWriter, r *transport.Request, _ *params) error {
	if err := r.Admit(quota.Normal, 0); err != nil {
		return err
	}
	err := a.glossaries.delete(r.Owner(), r.PathValue("id"))
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}
