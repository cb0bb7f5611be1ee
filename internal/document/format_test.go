package document

import (
	"slices"
	"strings"
	"testing"

	"github.com/tarry/tarry/internal/text"
)

// toy is the format of the package's example. It exists only in tests.
var toy = register(formatSpec{name: "toy", extensions: []string{".toy", ".ty"}, aliases: []string{"plaything"}, read: readToy})

func readToy(b *builder) error {
	for line := range text.Lines(b.doc.source) {
		key, _, ok := strings.Cut(line.Of(b.doc.source), "=")
		if ok && !strings.ContainsAny(key, ";#") {
			b.literal(span(line.Start+len(key)+1, line.End))
			b.flush()
		}
	}
	return nil
}

func TestARegisteredFormatIsFoundAndRead(t *testing.T) {
	for _, name := range []string{"toy", "TOY", "ty", "plaything"} {
		if got, err := ParseFormat(name); got != toy || FormatOf("a."+name) != toy {
			t.Errorf("%s: got %q and %q, %v", name, got, FormatOf("a."+name), err)
		}
	}
	if !slices.Contains(Formats(), toy) || !slices.Contains(Extensions(), ".ty") || !strings.Contains(FormatNames(), "toy") {
		t.Errorf("it is missing from %q, %q or %q", Formats(), Extensions(), FormatNames())
	}
	checkProse(t, toy, "[section]\n; old=Hello\n  # older=Hi\ngreeting=⟦Good day.⟧\nfarewell=⟦Bye⟧\n")
}

func TestEachNameAndExtensionBelongsToOneFormat(t *testing.T) {
	if first := Formats()[0]; first != Text {
		t.Errorf("the first format is %q", first)
	}
	for _, spec := range registry {
		for _, name := range slices.Concat([]string{string(spec.name)}, spec.aliases, spec.name.Extensions()) {
			if got, err := ParseFormat(strings.TrimPrefix(name, ".")); got != spec.name {
				t.Errorf("%s of %s: got %q, %v", name, spec.name, got, err)
			}
		}
	}
}
