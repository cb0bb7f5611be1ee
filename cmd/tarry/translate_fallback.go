package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tarry/tarry/internal/lang"
	"github.com/tarry/tarry/worker/builtin"
)

// defaultTargets are the languages that [builtin.DefaultModel] translates English into. They are
// listed here so that it need not be downloaded to learn that it is of no use.
var defaultTargets = []string{"de", "fr", "ro"}

// fallBackOnFirefox gives the server inside the command Firefox's models, if the user has
// named none and the default model lacks the pair. It says so on stderr.
func (o *translateOptions) fallBackOnFirefox(stderr io.Writer) {
	if o.remote.address != "" || !o.engines.IsDefault() {
		return
	}
	model, direction := firefoxModelFor(o.request.Source, o.request.Target)
	if model == "" {
		return
	}
	fmt.Fprintf(stderr, "tarry: the default model does not translate %s, so this uses --model %s\n", direction, model)
	o.engines.Models = []string{model}
}

// firefoxModelFor returns the value of --model for the values of --from and --to, and the
// direction in words. It returns "" if the default model will do.
func firefoxModelFor(from, to string) (model, direction string) {
	target, err := lang.Parse(to)
	if err != nil {
		return "", ""
	}
	isDefaultTarget := slices.Contains(defaultTargets, target.Broad().String())
	if lang.IsAuto(from) || from == "" && target.Broad() == lang.English {
		if isDefaultTarget {
			return "", ""
		}
		return builtin.Firefox, "into " + to // The source is to be detected, so any model may be needed.
	}

	// Without --from the input is English, as it is for the default model.
	from = cmp.Or(from, "en")
	source, err := lang.Parse(from)
	if err != nil || source.Fit(target) != lang.NoFit || source.Broad() == lang.English && isDefaultTarget {
		return "", ""
	}
	return fmt.Sprintf("%s:%s-%s", builtin.Firefox, pairCode(from), pairCode(to)), from + " to " + to
}

// pairCode spells a language without a hyphen, which in a pair divides the two languages. It keeps
// the user's code, because "nb" and "no" parse to the same tag, and the registry may have a model for each.
func pairCode(code string) string { return strings.ReplaceAll(code, "-", "_") }
