package scheduler

import "slices"

// An owner is a client. Of the owners that have urgent sentences, the one whose last turn is the
// oldest goes next. By patience alone, one client's urgent work could starve another's.
type owner struct{ lastTurn uint64 }

// A lane holds one owner's urgent sentences for one model.
type lane[T any] struct {
	line   *line[T]
	owner  *owner
	urgent heap[T]
}

func (c *core[T]) laneFor(terms Terms) *lane[T] {
	l := c.lines[terms.Model]
	if l == nil {
		l = &line[T]{model: terms.Model, lookAhead: c.lookAhead, lanes: make(map[string]*lane[T])}
		c.lines[terms.Model] = l
	}
	if found := l.lanes[terms.Owner]; found != nil {
		return found
	}
	if c.owners[terms.Owner] == nil {
		c.owners[terms.Owner] = new(owner)
	}
	l.lanes[terms.Owner] = &lane[T]{line: l, owner: c.owners[terms.Owner]}
	return l.lanes[terms.Owner]
}

// endTurn puts the owner of a sentence that was taken behind the others, if the sentence is urgent.
func (c *core[T]) endTurn(s *Sentence[T]) {
	if s.urgent() {
		c.turns++
		s.lane.owner.lastTurn = c.turns
	}
}

func (l *line[T]) firstUrgent() (first *Sentence[T]) {
	for _, lane := range l.urgent {
		if s := lane.urgent[0].sentence; first == nil || s.before(first) {
			first = s
		}
	}
	return first
}

func (l *line[T]) addUrgent(s *Sentence[T]) {
	if len(s.lane.urgent) == 0 {
		l.urgent = append(l.urgent, s.lane)
	}
	s.lane.urgent.push(s)
	l.nUrgent++
}

func (l *line[T]) removeUrgent(s *Sentence[T]) {
	s.lane.urgent.remove(s.position)
	l.nUrgent--
	if len(s.lane.urgent) == 0 {
		l.urgent = slices.DeleteFunc(l.urgent, func(other *lane[T]) bool { return other == s.lane })
	}
}
