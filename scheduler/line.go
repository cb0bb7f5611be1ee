package scheduler

import (
	"cmp"
	"slices"
)

// inFront is the position of a sentence that is in its line's front.
const inFront = -1

// A line holds one model's waiting sentences in order.
type line[T any] struct {
	model     string
	lookAhead int // the most that front holds

	lanes   map[string]*lane[T] // by owner
	urgent  []*lane[T]          // those that are not empty
	nUrgent int                 // the sentences in them

	// The other sentences are in front and rest. front is sorted, and all of it goes before all
	// of rest. It saves taking the same sentences off the heap and putting them back for every batch.
	front []*Sentence[T]
	rest  heap[T]
}

func (l *line[T]) len() int { return l.nUrgent + len(l.front) + len(l.rest) }

// head returns the first sentence, or nil.
func (l *line[T]) head() *Sentence[T] {
	switch {
	case l.nUrgent > 0:
		return l.firstUrgent()
	case len(l.front) > 0:
		return l.front[0]
	case len(l.rest) > 0:
		return l.rest[0].sentence
	}
	return nil
}

// ahead returns the first lookAhead sentences that are not urgent, in order. The slice is
// good until the line changes.
func (l *line[T]) ahead() []*Sentence[T] {
	for len(l.front) < l.lookAhead && len(l.rest) > 0 {
		s := l.rest[0].sentence
		l.rest.remove(0)
		s.position = inFront
		l.front = append(l.front, s)
	}
	return l.front
}

func (l *line[T]) add(s *Sentence[T]) {
	if s.urgent() {
		l.addUrgent(s)
		return
	}
	last := len(l.front) - 1
	if last < 0 || l.front[last].key() < s.key() {
		l.rest.push(s)
		return
	}
	if len(l.front) == l.lookAhead {
		l.rest.push(l.front[last])
		l.front = l.front[:last]
	}
	s.position = inFront
	l.front = slices.Insert(l.front, l.search(s), s)
}

func (l *line[T]) remove(s *Sentence[T]) {
	if s.urgent() {
		l.removeUrgent(s)
		return
	}
	if s.position != inFront {
		l.rest.remove(s.position)
		return
	}
	i := l.search(s)
	l.front = slices.Delete(l.front, i, i+1)
}

// search returns where s is in front, or belongs.
func (l *line[T]) search(s *Sentence[T]) int {
	i, _ := slices.BinarySearchFunc(l.front, s.key(), func(s *Sentence[T], key int64) int { return cmp.Compare(s.key(), key) })
	return i
}
