package t5

import (
	"slices"
	"testing"
)

func TestTheUsualBucketsStartWhereT5sDo(t *testing.T) {
	a := architecture{Heads: 1, Buckets: 32, MaxDistance: 128}
	table := make([]float32, a.Buckets)
	for bucket := range table {
		table[bucket] = float32(bucket)
	}
	encoder, decoder := a.relativeBias(table, true), a.relativeBias(table, false)
	encoderStarts := []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 23, 32, 46, 64, 91}
	decoderStarts := []int{
		0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
		16, 19, 21, 24, 27, 31, 35, 40, 46, 52, 59, 67, 77, 87, 99, 113,
	}
	bucket := func(starts []int, distance int) float32 {
		next, _ := slices.BinarySearch(starts, distance+1)
		return float32(next - 1)
	}

	for distance := 1; distance < 2000; distance++ {
		got := []float32{encoder(0, -distance), encoder(0, distance), decoder(0, -distance), decoder(0, distance)}
		want := []float32{bucket(encoderStarts, distance), 16 + bucket(encoderStarts, distance), bucket(decoderStarts, distance), 0}
		if !slices.Equal(got, want) {
			t.Fatalf("distance %d: got the buckets %v, want %v", distance, got, want)
		}
	}
}
