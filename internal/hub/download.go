package hub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path/filepath"
	"time"

	"github.com/tarry/tarry/internal/atomicfile"
)

// maxResumes bounds how often a download that broke off is taken up again.
const maxResumes = 5

// Download puts a file of a revision of a model into dir, whole or not at all. It checks the
// size and the hash that the hub states. A revision is a branch, a tag or a commit.
// progress may be nil, and its total is -1 if the hub states no size.
func Download(ctx context.Context, repo, revision, file, dir string, progress func(done, total int64)) error {
	out, err := atomicfile.Create(filepath.Join(dir, file))
	if err != nil {
		return err
	}
	defer out.Discard()

	s := readSettings()
	d := download{settings: s, url: s.fileURL(repo, revision, file), out: out, progress: progress}
	if err := d.run(ctx); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return out.Commit()
}

// A download is one file on its way to the disk.
type download struct {
	settings
	url      string
	out      *atomicfile.File
	progress func(done, total int64)

	want  checksum
	done  int64 // The bytes in out.
	stall *time.Timer
}

func (d *download) run(ctx context.Context) error {
	for resumes := 0; ; resumes++ {
		before := d.done
		err := d.fetchRest(ctx)
		if err == nil {
			return d.want.verify(d.out.File)
		}
		_, diskFailed := errors.AsType[*fs.PathError](err)
		if diskFailed || d.done <= before || resumes == maxResumes || ctx.Err() != nil {
			return err
		}
	}
}

// fetchRest makes one request, for the bytes that out lacks.
func (d *download) fetchRest(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	d.stall = time.AfterFunc(d.stallTimeout, func() { cancel(d.stallError()) })
	defer d.stall.Stop()

	response, err := d.request(ctx, http.MethodGet, d.url, d.done)
	if err != nil {
		return err
	}
	defer response.Body.Close()

	// A server may ignore the range and send the whole file.
	if response.StatusCode == http.StatusOK {
		d.want = statedChecksum(response)
		d.done = 0
		if err := d.out.Truncate(0); err != nil {
			return err
		}
	}
	_, err = io.Copy(d, response.Body)
	return err
}

// Write takes the file's next bytes.
func (d *download) Write(p []byte) (int, error) {
	if d.want.size >= 0 && d.done+int64(len(p)) > d.want.size {
		return 0, fmt.Errorf("more arrived than the %d bytes that the hub stated", d.want.size)
	}
	n, err := d.out.WriteAt(p, d.done)
	d.done += int64(n)
	if d.progress != nil {
		d.progress(d.done, d.want.size)
	}
	d.stall.Reset(d.stallTimeout)
	return n, err
}
