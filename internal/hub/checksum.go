package hub

import (
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
)

// A checksum is what the hub states about a file.
type checksum struct {
	size int64 // -1 if it is not stated.
	// hash is the SHA-256 of a large file, or Git's SHA-1 of a small one. It may be empty.
	hash string
}

// statedChecksum reads the hub's own answer, which may be a redirect on the way to response.
// The ETag of the store that it redirects to can look like a hash of the file and not be one.
func statedChecksum(response *http.Response) checksum {
	want := checksum{size: response.ContentLength}
	for r := response; r != nil; r = r.Request.Response {
		if r.Header.Get("X-Repo-Commit") == "" {
			continue
		}
		tag := r.Header.Get("X-Linked-Etag")
		if r == response {
			tag = cmp.Or(tag, r.Header.Get("Etag"))
		}
		want.hash = cmp.Or(want.hash, strings.Trim(strings.TrimPrefix(tag, "W/"), `"`))
		size, err := strconv.ParseInt(r.Header.Get("X-Linked-Size"), 10, 64)
		if err == nil {
			want.size = size
		}
	}
	return want
}

// verify fails if the file is not the one that was stated.
func (c checksum) verify(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if c.size >= 0 && info.Size() != c.size {
		return fmt.Errorf("%d bytes arrived, and the hub stated %d", info.Size(), c.size)
	}

	var sum hash.Hash
	switch len(c.hash) {
	case hex.EncodedLen(sha256.Size):
		sum = sha256.New()
	case hex.EncodedLen(sha1.Size):
		sum = sha1.New()
		fmt.Fprintf(sum, "blob %d\x00", info.Size())
	default:
		return nil
	}
	if _, err := io.Copy(sum, io.NewSectionReader(file, 0, info.Size())); err != nil {
		return err
	}
	got := hex.EncodeToString(sum.Sum(nil))
	if got != c.hash {
		return fmt.Errorf("it arrived damaged: its hash is %s, and the hub stated %s", got, c.hash)
	}
	return nil
}
