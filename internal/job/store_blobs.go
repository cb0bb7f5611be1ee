package job

import (
	"errors"
	"hash/crc32"

	"github.com/klauspost/compress/s2"
	bolt "go.etcd.io/bbolt"
)

// A blob is some compressed content. It is stored once, under its hash, however many records name it.
type blob struct {
	hash       string
	compressed []byte
}

func newBlob(content []byte) blob { return blob{hashOf(content), s2.Encode(nil, content)} }

func putBlobs(tx *bolt.Tx, blobs []blob) (err error) {
	b := bucket(tx, blobsBucket)
	for _, blob := range blobs {
		key := []byte(blob.hash)
		if b.Get(key) == nil {
			err = errors.Join(err, b.Put(key, withChecksum(key, blob.compressed)))
		}
	}
	return err
}

// readBlob returns the content that has a hash. Some record must name it.
func (s store) readBlob(hash string) (content []byte, err error) {
	err = s.db.view(func(tx *bolt.Tx) error {
		value := bucket(tx, blobsBucket).Get([]byte(hash))
		if !hasValidChecksum([]byte(hash), value) {
			return errUnreadableRecord
		}
		content, err = s2.Decode(nil, value[crc32.Size:])
		return err
	})
	return content, err
}

// pruneBlobs deletes the blobs that no record names.
func (s store) pruneBlobs() error {
	return s.db.update(func(tx *bolt.Tx) error {
		used := make(map[string]bool)
		err := bucket(tx, filesBucket).ForEach(func(_, data []byte) error {
			var r outputRecord
			err := decodeJSON(data, &r)
			for _, ref := range r.baselines() {
				used[ref.Input], used[ref.Translations] = true, true
			}
			return err
		})
		blobs := bucket(tx, blobsBucket)
		var unused []string
		err = errors.Join(err, blobs.ForEach(func(hash, _ []byte) error {
			if !used[string(hash)] {
				unused = append(unused, string(hash))
			}
			return nil
		}))
		for _, hash := range unused {
			err = errors.Join(err, blobs.Delete([]byte(hash)))
		}
		return err
	})
}
