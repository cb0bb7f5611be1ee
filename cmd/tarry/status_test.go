package main

import (
	"strings"
	"testing"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

func TestStatusShowsEachEnginesBackendAndKernel(t *testing.T) {
	var out strings.Builder
	err := printStatus(&out, &tarryv1.GetStatusResponse{Workers: []*tarryv1.Worker{
		{Name: "ours", Live: true, Slots: 8, ExpressSlots: 4, ReservedSlots: 3, Backend: "native", Kernel: "avx2", Models: []string{"m"}},
		{Name: "theirs", Live: true, Slots: 1, Models: []string{"n"}},
	}})
	if err != nil {
		t.Fatal(err)
	}
	expectParts(t, strings.Join(strings.Fields(out.String()), " "), "ours live 8 4 3 0 0 native avx2 m", "theirs live 1 0 0 0 0 - - n")
}

func TestStatusShortensALongListOfModels(t *testing.T) {
	var out strings.Builder
	err := printStatus(&out, &tarryv1.GetStatusResponse{Workers: []*tarryv1.Worker{
		{Name: "few", Models: strings.Fields("a b c d")},
		{Name: "many", Models: strings.Fields("e f g h i")},
	}})
	noError(t, err)
	expectParts(t, out.String(), " a, b, c, d\n", " e, f, g and 2 more\n")
}

func TestStatusNamesEachModelThatIsBeingFetched(t *testing.T) {
	var out strings.Builder
	err := printStatus(&out, &tarryv1.GetStatusResponse{Fetching: []*tarryv1.LanguagePair{
		{Source: "en", Target: "de", Models: []string{"wide"}},
		{Source: "en", Target: "fr", Models: []string{"wide"}},
		{Source: "pl", Target: "en", Models: []string{"narrow"}},
	}})
	noError(t, err)
	expectParts(t, out.String(), "\nfetching ", " narrow, wide\n")
}
