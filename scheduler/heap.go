package scheduler

// A heap keeps the sentence with the least key on top, and each sentence's position up to date.
//
// A long queue's cost is its cache misses, which is why this is not container/heap: the
// keys are held inline, and four children to a node make half as many levels.
type heap[T any] []entry[T]

const children = 4

type entry[T any] struct {
	key      int64
	sentence *Sentence[T]
}

func (h *heap[T]) push(s *Sentence[T]) {
	*h = append(*h, entry[T]{})
	h.settle(len(*h)-1, entry[T]{s.key(), s})
}

func (h *heap[T]) remove(position int) {
	n := len(*h) - 1
	last := (*h)[n]
	(*h)[n] = entry[T]{}
	*h = (*h)[:n]
	if position < n {
		h.settle(position, last)
	}
}

// settle moves the hole at i up or down to where e belongs, and fills it with e.
func (h heap[T]) settle(i int, e entry[T]) {
	for parent := (i - 1) / children; i > 0 && e.key < h[parent].key; parent = (i - 1) / children {
		h.put(i, h[parent])
		i = parent
	}
	for first := i*children + 1; first < len(h); first = i*children + 1 {
		least := first
		for c := first + 1; c < min(first+children, len(h)); c++ {
			if h[c].key < h[least].key {
				least = c
			}
		}
		if e.key < h[least].key {
			break
		}
		h.put(i, h[least])
		i = least
	}
	h.put(i, e)
}

func (h heap[T]) put(i int, e entry[T]) {
	h[i] = e
	e.sentence.position = i
}
