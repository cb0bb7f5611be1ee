package job

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"slices"
	"strings"

	bolt "go.etcd.io/bbolt"
)

// A fileKey names one output file.
type fileKey struct {
	target string
	name   string // slash-separated, below the input
}

func (k fileKey) bytes() []byte { return []byte(k.target + "\x00" + k.name) }

// An outputRecord is what the job knows of an output file. The zero value means that it wrote none.
type outputRecord struct {
	Run    uint64      `json:"run"`
	Input  fingerprint `json:"input"`
	Output fingerprint `json:"output"`
	// Pending is set from just before the file is replaced until just after. Meanwhile the
	// file is the job's if its hash is either Output's or Replaces.
	Pending  bool   `json:"pending,omitempty"`
	Replaces string `json:"replaces,omitempty"`
}

// A sentenceKey is the start of the SHA-256 of a target, a NUL and a sentence. The model is
// no part of it, so that a quick run keeps a careful run's translations.
type sentenceKey [sentenceKeyBytes]byte

const sentenceKeyBytes = 16

func keyOf(target, sentence string) sentenceKey {
	sum := sha256.Sum256([]byte(target + "\x00" + sentence))
	return sentenceKey(sum[:sentenceKeyBytes])
}

// A memoryEntry is a remembered translation, and the run that made it.
type memoryEntry struct {
	key  sentenceKey
	run  uint64
	text string
}

func (s store) record(key fileKey) (r outputRecord, err error) {
	err = s.getJSON(filesBucket, key.bytes(), &r)
	return r, err
}

// files lists the output files that have records.
func (s store) files() (keys []fileKey, err error) {
	err = s.db.View(func(tx *bolt.Tx) error {
		return bucket(tx, filesBucket).ForEach(func(key, _ []byte) error {
			target, name, _ := strings.Cut(string(key), "\x00")
			keys = append(keys, fileKey{target, name})
			return nil
		})
	})
	return keys, err
}

func (s store) readMemory(key sentenceKey) (m memoryEntry, found bool, err error) {
	err = s.db.View(func(tx *bolt.Tx) error {
		if data := bucket(tx, memoryBucket).Get(key[:]); len(data) >= 8 {
			m, found = memoryEntry{key: key, run: binary.BigEndian.Uint64(data), text: string(data[8:])}, true
		}
		return nil
	})
	return m, found, err
}

// save stores translations and the outputs' records, all or none. Only if overwrite is set
// does a translation replace one that an earlier run made.
func (s store) save(entries []memoryEntry, overwrite bool, outputs []*output) error {
	if len(entries)+len(outputs) == 0 {
		return nil
	}
	// Insert in key order, because in any other a large transaction takes quadratic time.
	slices.SortFunc(entries, func(a, b memoryEntry) int { return bytes.Compare(a.key[:], b.key[:]) })
	return s.db.Update(func(tx *bolt.Tx) (err error) {
		memory := bucket(tx, memoryBucket)
		for _, m := range entries {
			if old := memory.Get(m.key[:]); len(old) < 8 || overwrite && binary.BigEndian.Uint64(old) < m.run {
				err = errors.Join(err, memory.Put(m.key[:], append(encodeUint64(m.run), m.text...)))
			}
		}
		for _, out := range outputs {
			err = errors.Join(err, putJSON(bucket(tx, filesBucket), out.key.bytes(), out.record))
			if out.record.Pending {
				err = errors.Join(err, bucket(tx, usesBucket).Put(out.key.bytes(), out.sentenceKeys))
			}
		}
		return err
	})
}

// deleteRecords deletes the records of output files.
func (s store) deleteRecords(keys []fileKey) error {
	if len(keys) == 0 {
		return nil
	}
	return s.db.Update(func(tx *bolt.Tx) (err error) {
		for _, key := range keys {
			err = errors.Join(err, bucket(tx, filesBucket).Delete(key.bytes()), bucket(tx, usesBucket).Delete(key.bytes()))
		}
		return err
	})
}

// maxUnusedEntries is how many translations that no file uses are kept in any case.
const maxUnusedEntries = 10_000

// pruneMemory deletes the translations that no file uses, once they outnumber both maxUnusedEntries and
// those that are used. Until then, an edit that is undone costs nothing.
func (s store) pruneMemory(alsoUsed [][]byte) error {
	return s.db.Update(func(tx *bolt.Tx) error {
		used := make(map[sentenceKey]bool)
		mark := func(_, keys []byte) error {
			for key := range slices.Chunk(keys, sentenceKeyBytes) {
				used[sentenceKey(key)] = true
			}
			return nil
		}
		err := bucket(tx, usesBucket).ForEach(mark)
		for _, keys := range alsoUsed {
			_ = mark(nil, keys)
		}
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

// addOutputFolders adds to the folders that the job has ever written to, and returns them all.
func (s store) addOutputFolders(folders []string) (all []string, err error) {
	if err := s.getJSON(metaBucket, []byte(outputsKey), &all); err != nil {
		return nil, err
	}
	known := len(all)
	all = slices.Compact(slices.Sorted(slices.Values(append(all, folders...))))
	if len(all) == known {
		return all, nil
	}
	return all, s.db.Update(func(tx *bolt.Tx) error { return putJSON(bucket(tx, metaBucket), []byte(outputsKey), all) })
}
