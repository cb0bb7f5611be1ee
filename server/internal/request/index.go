package request

import "iter"

// An index finds unfinished requests by id. Each entry is the newest request of a
// doubly linked list, so that a shared id costs no allocation and no search.
type index map[string]*request

func (x index) add(r *request) {
	r.older = x[r.id]
	if r.older != nil {
		r.older.newer = r
	}
	x[r.id] = r
}

func (x index) remove(r *request) {
	if r.older != nil {
		r.older.newer = r.newer
	}
	switch {
	case r.newer != nil:
		r.newer.older = r.older
	case r.older != nil:
		x[r.id] = r.older
	default:
		delete(x, r.id)
	}
	r.older, r.newer = nil, nil
}

// with yields the requests that carry the id, oldest first. The caller may remove each.
func (x index) with(id string) iter.Seq[*request] {
	return func(yield func(*request) bool) {
		r := x[id]
		for r != nil && r.older != nil {
			r = r.older
		}
		for r != nil {
			next := r.newer
			if !yield(r) {
				return
			}
			r = next
		}
	}
}
