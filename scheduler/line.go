package scheduler

import "container/heap"

// A line holds one model's waiting sentences in order.
type line[T any] struct {
	model string
	heap  sentenceHeap[T]
}

func (l *line[T]) len() int { return len(l.heap) }

// head returns the first sentence, or nil.
func (l *line[T]) head() *Sentence[T] {
	if len(l.heap) == 0 {
		return nil
	}
	return l.heap[0]
}

func (l *line[T]) add(s *Sentence[T]) { heap.Push(&l.heap, s) }

func (l *line[T]) remove(s *Sentence[T]) { heap.Remove(&l.heap, s.position) }

// sentenceHeap implements [heap.Interface], and keeps each sentence's position true.
type sentenceHeap[T any] []*Sentence[T]

func (h sentenceHeap[T]) Len() int { return len(h) }

func (h sentenceHeap[T]) Less(i, j int) bool { return h[i].key() < h[j].key() }

func (h sentenceHeap[T]) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].position, h[j].position = i, j
}

func (h *sentenceHeap[T]) Push(x any) {
	s := x.(*Sentence[T])
	s.position = len(*h)
	*h = append(*h, s)
}

func (h *sentenceHeap[T]) Pop() any {
	last := len(*h) - 1
	s := (*h)[last]
	(*h)[last] = nil
	*h = (*h)[:last]
	return s
}
