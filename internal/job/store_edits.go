package job

import (
	"errors"
	"slices"

	bolt "go.etcd.io/bbolt"
)

// edits returns what people have changed in an output.
func (s store) edits(key fileKey) (edits fileEdits, err error) {
	err = s.db.view(func(tx *bolt.Tx) error {
		_, err := getChecked(bucket(tx, editsBucket), key.bytes(), &edits)
		return err
	})
	return edits, err
}

// renameKey finds a deleted output's edits by its input's hash. It is no file's key, since no name starts with a slash.
func renameKey(target, inputHash string) []byte { return fileKey{target, "/" + inputHash}.bytes() }

// keepEditsForRename lets a file with the same input inherit the edits of an output whose record is about to be deleted.
func keepEditsForRename(tx *bolt.Tx, key fileKey) error {
	var r outputRecord
	if err := decodeJSON(bucket(tx, filesBucket).Get(key.bytes()), &r); err != nil {
		return err
	}
	return copyEdits(tx, key.bytes(), renameKey(key.target, r.Input.Hash))
}

// inheritEdits gives a new output the edits of a deleted one that had the same input, if there is one.
func (s store) inheritEdits(key fileKey, inputHash string) error {
	from, found := renameKey(key.target, inputHash), false
	err := s.db.view(func(tx *bolt.Tx) error {
		found = bucket(tx, editsBucket).Get(from) != nil
		return nil
	})
	if err != nil || !found {
		return err
	}
	return s.db.update(func(tx *bolt.Tx) error {
		return errors.Join(copyEdits(tx, from, key.bytes()), bucket(tx, editsBucket).Delete(from))
	})
}

func copyEdits(tx *bolt.Tx, from, to []byte) error {
	var edits fileEdits
	found, err := getChecked(bucket(tx, editsBucket), from, &edits)
	if err != nil || !found {
		return err
	}
	return putChecked(bucket(tx, editsBucket), to, edits)
}

// A placedText is a translation of a sentence that someone may have written into an output.
type placedText struct{ target, sentence, text string }

// deleteEdits forgets the places where some corrections were made, so that those follow an import or a removal too.
func deleteEdits(tx *bolt.Tx, replaced map[placedText]bool) error {
	if len(replaced) == 0 {
		return nil
	}
	b := bucket(tx, editsBucket)
	changed := make(map[fileKey]fileEdits) // A bucket must not change while it is walked.
	err := b.ForEach(func(file, _ []byte) error {
		var edits fileEdits
		_, err := getChecked(b, file, &edits)
		key, count := parseFileKey(file), len(edits.Sentences)
		edits.Sentences = slices.DeleteFunc(edits.Sentences, func(e sentenceEdit) bool { return replaced[placedText{key.target, e.Sentence, e.Text}] })
		if len(edits.Sentences) < count {
			changed[key] = edits
		}
		return err
	})
	for key, edits := range changed {
		err = errors.Join(err, putChecked(b, key.bytes(), edits))
	}
	return err
}
