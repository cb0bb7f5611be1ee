// Package tmx reads and writes TMX 1.4, the format in which translators' tools exchange memories.
//
// The numbered tags of a sentence, which package document describes, are TMX's inline codes:
//
//	See <g1>this</g1>.   See <bpt i="1" x="1">&lt;g1&gt;</bpt>this<ept i="1">&lt;/g1&gt;</ept>.
package tmx

// A Pair is a sentence and its translation.
type Pair struct {
	// Source and Target are BCP 47 tags.
	Source, Target        string
	Sentence, Translation string
	// Origin says who made the translation. It is written for people, and is not read.
	Origin string
	// Digest travels with the pair, as a property that tools keep. It may be empty.
	Digest string
	// Line is where the pair's unit starts in the file that was read.
	Line int
}

// These are the types of a unit's properties.
const (
	originProperty = "x-tarry-origin"
	digestProperty = "x-tarry-digest"
)
