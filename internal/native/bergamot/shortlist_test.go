package bergamot_test

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/tarry/tarry/internal/native/bergamot"
	"github.com/tarry/tarry/internal/testmodel"
)

// shortlistHeaderBytes is the size of the magic number and the checksum.
const shortlistHeaderBytes = 16

func smallShortlist() []byte {
	return testmodel.Shortlist(2, [][]uint32{{}, {69_999, 64}, {63, 64, 5}, {7}})
}

func TestCandidates(t *testing.T) {
	for name, test := range map[string]struct {
		file         []byte
		shared       bool
		source, want []int32
	}{
		"the frequent ids":          {smallShortlist(), false, []int32{0}, []int32{0, 1}},
		"each id once and in order": {smallShortlist(), false, []int32{1, 2, 1}, []int32{0, 1, 5, 63, 64, 69_999}},
		"source ids, if shared":     {smallShortlist(), true, []int32{3}, []int32{0, 1, 3, 7}},
		"no source ids otherwise":   {smallShortlist(), false, []int32{3}, []int32{0, 1, 7}},
		"ids out of range":          {smallShortlist(), true, []int32{-1, 4, math.MaxInt32}, []int32{0, 1}},
		"always the end":            {testmodel.Shortlist(0, make([][]uint32, 4)), false, []int32{1}, []int32{0}},
	} {
		shortlist, err := bergamot.ParseShortlist(test.file, bergamot.Vocabularies{Source: 4, Target: 70_000, Shared: test.shared})
		if err != nil {
			t.Fatal(err)
		}
		if got := shortlist.Candidates(test.source); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func TestABadShortlistIsRefused(t *testing.T) {
	const offsetCount, targetCount, secondOffset = 2, 3, 5
	withWord := func(word int, value uint64) []byte {
		body := smallShortlist()[shortlistHeaderBytes:]
		binary.LittleEndian.PutUint64(body[8*word:], value)
		return testmodel.SealShortlist(body)
	}
	flipped := smallShortlist()
	flipped[len(flipped)-8] ^= 1

	for _, test := range []struct {
		file  []byte
		cause string
	}{
		{nil, "cut short"},
		{smallShortlist()[:70], "cut short"},
		{append(smallShortlist(), 0), "longer than"},
		{[]byte("Haus house 0.91\nHund dog 0.87\nKatze cat 0.93\nMaus mouse 0.78\n"), "not a shortlist"},
		{flipped, "checksum"},
		{withWord(offsetCount, 1<<61+5), "cut short"},
		{withWord(targetCount, 1<<62+6), "cut short"},
		{withWord(secondOffset, 1<<32), "past the end"},
		{withWord(secondOffset, 4), "out of order"},
		{testmodel.Shortlist(2, [][]uint32{{}, {}, {}, {70_000}}), "target id 70000"},
		{testmodel.Shortlist(2, [][]uint32{{}, {}}), "for 2 source ids"},
	} {
		_, err := bergamot.ParseShortlist(test.file, bergamot.Vocabularies{Source: 4, Target: 70_000})
		wantError(t, err, test.cause)
	}
}

// FuzzParseShortlist adds a valid checksum, which the fuzzer would never find.
func FuzzParseShortlist(f *testing.F) {
	const size = 4
	f.Add(testmodel.Shortlist(1, [][]uint32{{}, {3}, {2, 1}, {}})[shortlistHeaderBytes:])
	f.Fuzz(func(t *testing.T, body []byte) {
		shortlist, err := bergamot.ParseShortlist(testmodel.SealShortlist(body), bergamot.Vocabularies{Source: size, Target: size, Shared: true})
		if err != nil {
			return
		}
		ids := shortlist.Candidates([]int32{1, 2, 0})
		if !slices.IsSorted(ids) || ids[0] != 0 || ids[len(ids)-1] >= size {
			t.Errorf("got the candidates %v from a vocabulary of %d", ids, size)
		}
	})
}

func BenchmarkCandidates(b *testing.B) {
	dir, err := testmodel.Bergamot(b.Context(), "enpt")
	if err != nil {
		b.Fatal(err)
	}
	data, err := os.ReadFile(dir + "/lex.50.50.enpt.s2t.bin")
	if err != nil {
		b.Fatal(err)
	}
	shortlist, err := bergamot.ParseShortlist(data, bergamot.Vocabularies{Source: 32000, Target: 32000, Shared: true})
	if err != nil {
		b.Fatal(err)
	}
	source := make([]int32, 30)
	random := rand.New(rand.NewPCG(1, 1))
	for b.Loop() {
		for i := range source {
			source[i] = random.Int32N(32000)
		}
		shortlist.Candidates(source)
	}
}
