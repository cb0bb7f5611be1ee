package job

import (
	"crypto/sha256"
	"errors"
	"slices"

	bolt "go.etcd.io/bbolt"
)

// A sentenceKey identifies a sentence with its source and target languages. The format is no
// part of it, because a sentence is sent as plain text in which its markup has become tags.
type sentenceKey [sentenceKeyBytes]byte

const sentenceKeyBytes = 16

// keyOf hashes in two steps. The first gives the key of format version 1, which had no source,
// so that such a key can be converted without its sentence.
func keyOf(source, target, sentence string) sentenceKey {
	return hashKey([]byte(target + "\x00" + sentence)).withSource(source)
}

func (k sentenceKey) withSource(source string) sentenceKey { return hashKey(append(k[:], source...)) }

func hashKey(data []byte) sentenceKey {
	sum := sha256.Sum256(data)
	return sentenceKey(sum[:sentenceKeyBytes])
}

// A memoryEntry is a remembered translation.
type memoryEntry struct {
	Run uint64 `json:"run"` // the one that made it
	// Models has the model that made it. Format version 1 did not record that, so its entries list every possible model.
	Models []string `json:"models"`
	// Terms is a digest of the glossaries' terms that may have affected it.
	Terms string `json:"terms,omitempty"`
	// Source, Target and Sentence are for an export. An entry from format version 1 lacks them until a run uses it.
	Source   string `json:"source,omitempty"`
	Target   string `json:"target,omitempty"`
	Sentence string `json:"sentence,omitempty"`
	Text     string `json:"text"`
	// Warnings are those that came with it. Format version 1 kept none.
	Warnings []storedWarning `json:"warnings,omitempty"`

	key sentenceKey
	// replaces is the run of a stored translation that this one replaces, because the job no
	// longer uses its model or its terms, or because it was left untranslated.
	replaces uint64
}

// madeByAnyOf reports whether one of the models made the translation.
func (m memoryEntry) madeByAnyOf(models []string) bool {
	return slices.ContainsFunc(m.Models, func(model string) bool { return slices.Contains(models, model) })
}

func getEntry(tx *bolt.Tx, key sentenceKey) (m memoryEntry, found bool, err error) {
	m.key = key
	found, err = getChecked(bucket(tx, memoryBucket), key[:], &m)
	return m, found, err
}

// putEntries stores translations. Only if overwrite is set does one replace any that an earlier run made.
func putEntries(tx *bolt.Tx, entries []memoryEntry, overwrite bool) error {
	// Insert in key order, because in any other a large transaction takes quadratic time.
	slices.SortFunc(entries, func(a, b memoryEntry) int { return compareKeys(a.key, b.key) })
	for _, m := range entries {
		old, found, err := getEntry(tx, m.key)
		if err != nil {
			return err
		}
		replaces := old.Run == m.replaces || overwrite && old.Run < m.Run
		if found && !replaces {
			continue
		}
		if err := putChecked(bucket(tx, memoryBucket), m.key[:], m); err != nil {
			return err
		}
	}
	return nil
}

func (s store) readMemory(key sentenceKey) (m memoryEntry, found bool, err error) {
	err = s.db.view(func(tx *bolt.Tx) error {
		m, found, err = getEntry(tx, key)
		return err
	})
	return m, found, err
}

// maxUnusedEntries is how many translations that no file uses are kept in any case.
const maxUnusedEntries = 10_000

// pruneMemory deletes the translations that no file uses, once they outnumber both maxUnusedEntries and
// those that are used. Until then, an edit that is undone costs nothing.
func (s store) pruneMemory(alsoUsed [][]byte) error {
	return s.db.update(func(tx *bolt.Tx) error {
		used := make(map[sentenceKey]bool)
		mark := func(keys []byte) {
			for key := range slices.Chunk(keys, sentenceKeyBytes) {
				used[sentenceKey(key)] = true
			}
		}
		for _, keys := range alsoUsed {
			mark(keys)
		}
		err := bucket(tx, usesBucket).ForEach(func(_, keys []byte) error {
			mark(keys)
			return nil
		})
		memory := bucket(tx, memoryBucket)
		var unused []sentenceKey
		err = errors.Join(err, memory.ForEach(func(key, _ []byte) error {
			if !used[sentenceKey(key)] {
				unused = append(unused, sentenceKey(key))
			}
			return nil
		}))
		if len(unused) <= max(len(used), maxUnusedEntries) {
			return err
		}
		for _, key := range unused {
			err = errors.Join(err, memory.Delete(key[:]))
		}
		return err
	})
}
