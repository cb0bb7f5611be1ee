package job

import (
	"bytes"
	"errors"
	"maps"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/tarry/tarry/internal/document"
	"github.com/tarry/tarry/internal/lang"
)

// A correction is a translation that a person has made. It outranks any model's, and is never pruned.
type correction struct {
	Source   string `json:"source"`
	Target   string `json:"target"`
	Sentence string `json:"sentence"`
	Text     string `json:"text"`
}

func (c correction) key() sentenceKey { return keyOf(withoutRegion(c.Source), c.Target, c.Sentence) }

// withoutRegion gives the source language of a correction's key, so that one for en-US also holds for en.
func withoutRegion(source string) string {
	tag, err := lang.Parse(source)
	if err != nil {
		return source
	}
	return tag.Broad().String()
}

// corrections returns the corrections of a document's sentences, by their index.
func (s store) corrections(source, target string, doc *document.Document) (texts map[int]string, err error) {
	texts, source = make(map[int]string), withoutRegion(source)
	err = s.db.view(func(tx *bolt.Tx) error {
		b := bucket(tx, correctionsBucket)
		if first, _ := b.Cursor().First(); first == nil {
			return nil
		}
		for i := range doc.Len() {
			var c correction
			sentenceKey := keyOf(source, target, doc.Sentence(i))
			found, err := getChecked(b, sentenceKey[:], &c)
			if err != nil {
				return err
			}
			if found {
				texts[i] = c.Text
			}
		}
		return nil
	})
	return texts, err
}

// learned is all that follows from one edited output.
type learned struct {
	record outputRecord
	blobs  []blob // the record's baseline
	edits  fileEdits
	// approved are the translations that were marked as reviewed, and not changed. They replace no correction.
	approved, corrected []correction
}

// saveLearned stores all of it, or nothing. So the file counts as the job's own again only once its edits are safe.
func (s store) saveLearned(key fileKey, l learned, uses *useIndex) error {
	return s.db.update(func(tx *bolt.Tx) error {
		approved := slices.DeleteFunc(slices.Clone(l.approved), func(c correction) bool {
			key := c.key()
			return bucket(tx, correctionsBucket).Get(key[:]) != nil
		})
		return errors.Join(
			putJSON(bucket(tx, filesBucket), key.bytes(), l.record),
			putBlobs(tx, l.blobs),
			putChecked(bucket(tx, editsBucket), key.bytes(), l.edits),
			putCorrections(tx, append(approved, l.corrected...), uses))
	})
}

// putCorrections stores corrections, and marks the outputs that have their sentences as outdated.
// Of two for one sentence, the later counts.
func putCorrections(tx *bolt.Tx, corrections []correction, uses *useIndex) error {
	byKey := make(map[sentenceKey]correction)
	for _, c := range corrections {
		byKey[c.key()] = c
	}
	for _, key := range slices.SortedFunc(maps.Keys(byKey), compareKeys) { // See putEntries.
		if err := putChecked(bucket(tx, correctionsBucket), key[:], byKey[key]); err != nil {
			return err
		}
	}
	return uses.markOutdated(tx, corrections)
}

func compareKeys(a, b sentenceKey) int { return bytes.Compare(a[:], b[:]) }

// An importedCorrection is one from a translator's tool.
type importedCorrection struct {
	correction
	// isUnchanged says that it was exported as it is. It then replaces no correction, which may be newer.
	isUnchanged bool
}

// importCorrections stores corrections, all or none, and returns how many were new or different.
func (s store) importCorrections(imported []importedCorrection) (changed int, err error) {
	err = s.db.update(func(tx *bolt.Tx) error {
		var corrections []correction
		current := make(map[sentenceKey]string)
		replaced := make(map[placedText]bool)
		for _, c := range imported {
			key := c.key()
			old := correction{Text: current[key]}
			if old.Text == "" {
				if _, err := getChecked(bucket(tx, correctionsBucket), key[:], &old); err != nil {
					return err
				}
			}
			if old.Text == c.Text || old.Text != "" && c.isUnchanged {
				continue
			}
			corrections, current[key] = append(corrections, c.correction), c.Text
			if old.Text != "" {
				replaced[placedText{c.Target, c.Sentence, old.Text}] = true
			}
		}
		changed = len(corrections)
		return errors.Join(deleteEdits(tx, replaced), putCorrections(tx, corrections, new(useIndex)))
	})
	return changed, err
}

// removeCorrections removes those of some corrections that are stored with the same text, all or none, and returns their number.
func (s store) removeCorrections(unwanted []importedCorrection) (changed int, err error) {
	err = s.db.update(func(tx *bolt.Tx) error {
		b := bucket(tx, correctionsBucket)
		var removed []correction
		places := make(map[placedText]bool)
		for _, c := range unwanted {
			var stored correction
			key := c.key()
			found, err := getChecked(b, key[:], &stored)
			if err != nil {
				return err
			}
			if !found || digestOf(stored.Text) != digestOf(c.Text) {
				continue
			}
			if err := b.Delete(key[:]); err != nil {
				return err
			}
			removed, places[placedText{c.Target, c.Sentence, stored.Text}] = append(removed, stored), true
		}
		changed = len(removed)
		return errors.Join(deleteEdits(tx, places), new(useIndex).markOutdated(tx, removed))
	})
	return changed, err
}
