package native

// followAttention gives the aligner the last step's attention, averaged over the alignment heads.
// It does nothing for a model that does not align.
func (r *row) followAttention() {
	attention := r.sequence.Attention
	readsStart := r.model.alignsInput && len(r.sequence.Output) == 1
	if r.aligner == nil || readsStart {
		return
	}
	// The sums overwrite the first head's weights, which leave out the prefix and the end.
	from, to := r.tokens-1-len(r.source.IDs), r.tokens-1
	mean := attention[from:to]
	for head := r.tokens; head < len(attention); head += r.tokens {
		for i, weight := range attention[head+from : head+to] {
			mean[i] += weight
		}
	}
	share := float32(r.tokens) / float32(len(attention))
	for i := range mean {
		mean[i] *= share
	}
	r.aligner.Add(mean)
}
