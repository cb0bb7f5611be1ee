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

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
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

var errNoLanguage = unavailable("the server has no language until a worker joins it")

// unlessEmpty returns a route's error. But a server with no engine yet has not failed, and may
// be asked again.
func (b *backend) unlessEmpty(ctx context.Context, err error) error {
	if err != nil && slices.Contains([]int{http.StatusInternalServerError, http.StatusTooManyRequests}, failureOf(err).status) {
		if status, _ := b.client.Status(ctx); status != nil && len(status.GetWorkers()) == 0 {
			return errNoLanguage
		}
	}
	return err
}

// pairs fails if there are none, since clients keep the answer, some for a week.
func (b *backend) pairs(ctx context.Context) ([]*tarryv1.LanguagePair, error) {
	pairs, err := b.client.Languages(ctx)
	if err == nil && len(pairs) == 0 {
		err = errNoLanguage
	}
	return pairs, err
}

// listLanguages also lists those that are only targets, since clients look a target up there too.
func (b *backend) listLanguages(ctx context.Context) ([]servedLanguage, error) {
	pairs, err := b.pairs(ctx)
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
	pairs, err := b.pairs(r.Context())
	if err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, map[string]any{
		"charLimit":            b.limits.GetMaxTextBytes(),
		"frontendTimeout":      500, // milliseconds from the last key press to a request
		"apiKeys":              b.keys,
		"keyRequired":          b.keys,
		"suggestions":          false,
		"filesTranslation":     true,
		"supportedFilesFormat": fileExtensions(),
		"language":             map[string]languageName{"source": {"auto", "Auto Detect"}, "target": named(pairs[0].GetTarget())},
	})
	return nil
}
