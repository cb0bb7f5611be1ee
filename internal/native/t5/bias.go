package t5

import "math"

// relativeBias returns a [transformer.Stack]'s RelativeBias. The table has a row for each
// bucket of distances, and a column for each head.
func (a architecture) relativeBias(table []float32, bidirectional bool) func(head, distance int) float32 {
	// Every distance past the limit is in the limit's bucket.
	heads, limit := a.Heads, a.MaxDistance
	buckets := make([]int32, 2*limit+1)
	for i := range buckets {
		buckets[i] = int32(a.bucket(i-limit, bidirectional))
	}
	return func(head, distance int) float32 {
		bucket := buckets[limit+min(max(distance, -limit), limit)]
		return table[int(bucket)*heads+head]
	}
}

// bucket returns the bucket of a key that is so many positions after the query. Half of a
// direction's buckets hold one distance each, and the rest widen logarithmically.
func (a architecture) bucket(distance int, bidirectional bool) int {
	first, count := 0, a.Buckets
	if bidirectional {
		count /= 2
	}
	if bidirectional && distance > 0 {
		first = count
	} else {
		distance = max(-distance, 0)
	}

	exact := count / 2
	if distance < exact {
		return first + distance
	}
	// Log2 is exact at powers of two, which is where the usual buckets start.
	share := math.Log2(float64(distance)/float64(exact)) / math.Log2(float64(a.MaxDistance)/float64(exact))
	return first + min(exact+int(share*float64(count-exact)), count-1)
}
