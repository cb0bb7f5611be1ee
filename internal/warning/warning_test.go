package warning

import (
	"os"
	"slices"
	"strings"
	"testing"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

func TestAReplyWithoutCodesKeepsItsWarnings(t *testing.T) {
	got := FromReply([]string{"a", "b"}, []Code{Omission})
	if want := []Warning{{Omission, "a"}, {Unspecified, "b"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnEngineMayNameAnyCodeButARaisedPatience(t *testing.T) {
	got := FromEngine([]string{"a", "b", "c", "d"}, []string{"cut_short", "future", "patience_raised"})
	if want := []Warning{{CutShort, "a"}, {Unspecified, "b"}, {Unspecified, "c"}, {Unspecified, "d"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOnlyARaisedPatienceLeavesTheTranslationInNoDoubt(t *testing.T) {
	const future Code = 1000
	for code, want := range map[Code]bool{PatienceRaised: false, Unspecified: true, Untranslated: true, future: true} {
		if got := (Warning{Code: code}).IsAboutTranslation(); got != want {
			t.Errorf("%s: got %v", Name(code), got)
		}
	}
}

func TestEveryCodeIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/api.md")
	if err != nil {
		t.Fatal(err)
	}
	for number := range tarryv1.WarningCode_name {
		if name := Name(Code(number)); !strings.Contains(string(page), "\n| `"+name+"` |") {
			t.Errorf("docs/api.md has no row for %s", name)
		}
	}
}
