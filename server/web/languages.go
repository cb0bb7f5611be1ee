package web

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
)

type languageName struct {
	Code string `json:"code"`
	Name string `json:"name"`
}

func named(code string) languageName {
	return languageName{code, cmp.Or(display.English.Tags().Name(language.Raw.Make(code)), code)}
}

type servedLanguage struct {
	languageName
	Targets []string `json:"targets"`
}

// tagOf reads the two codes of LibreTranslate's that are no BCP 47 tags.
func tagOf(code string) string {
	switch strings.ToLower(code) {
	case "pb":
		return "pt-BR"
	case "zt":
		return "zh-Hant"
	}
	return code
}

// listLanguages also lists those that are only targets, since clients look a target up there too.
func (b *backend) listLanguages(ctx context.Context) ([]servedLanguage, error) {
	pairs, err := b.client.Languages(ctx)
	targets := make(map[string][]string)
	for _, p := range pairs {
		targets[p.GetSource()] = append(targets[p.GetSource()], p.GetTarget())
		if targets[p.GetTarget()] == nil {
			targets[p.GetTarget()] = []string{}
		}
	}
	var all []servedLanguage
	for _, code := range slices.Sorted(maps.Keys(targets)) {
		all = append(all, servedLanguage{named(code), targets[code]})
	}
	return all, err
}

func (b *backend) languages(w http.ResponseWriter, r *http.Request) error {
	all, err := b.listLanguages(r.Context())
	if err == nil {
		writeJSON(w, http.StatusOK, all)
	}
	return err
}

func (b *backend) settings(w http.ResponseWriter, r *http.Request) error {
	pairs, err := b.client.Languages(r.Context())
	if err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, map[string]any{
		"charLimit":            b.limits.GetMaxTextBytes(),
		"frontendTimeout":      500, // milliseconds from the last key press to a request
		"apiKeys":              false,
		"keyRequired":          false,
		"suggestions":          false,
		"filesTranslation":     true,
		"supportedFilesFormat": fileExtensions(),
		"language":             map[string]languageName{"source": {"auto", "Auto Detect"}, "target": named(pairs[0].GetTarget())},
	})
	return nil
}
