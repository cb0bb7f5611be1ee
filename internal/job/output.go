package job

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/atomicfile"
)

var (
	errLinked  = errors.New("a link makes this one of the job's own input files")
	errForeign = errors.New("the job did not write this file, so it is left as it is; move it away, or run with --force")
	errEdited  = errors.New("it has been edited since the job wrote it, so it is left as it is; move it away, or run with --force")
)

// claim returns the stamp of the output file as it is now, and whether this run may replace
// or delete it. If it may not because of the file, it reports that. The disk lock is held.
func (p *pass) claim(key fileKey, r record) (now stamp, ok bool) {
	if r.Run > p.id {
		return stamp{}, false
	}
	now, err := stampOnDisk(p.outputPath(key))
	switch {
	case err != nil:
	case p.leadsToInput(key):
		err = errLinked
	case p.force, now.Hash == "", now.Hash == r.Output.Hash, r.Pending && now.Hash == r.Replaces:
		return now, true
	case r.Run == 0:
		err = errForeign
	default:
		err = errEdited
	}
	p.problem(p.outputPath(key), err)
	return now, false
}

// stale reports whether an output needs work. If neither it nor its input has changed, it
// finds that out without reading them.
func (p *pass) stale(key fileKey, input fs.FileInfo) (bool, error) {
	p.disk.Lock()
	defer p.disk.Unlock()
	r, err := p.store.record(key)
	if err != nil {
		return false, err
	}
	if output, _ := os.Lstat(p.outputPath(key)); !p.full && !r.Pending && r.Input.fits(input) && r.Output.fits(output) {
		return false, nil
	}
	_, ok := p.claim(key, r) // so that the engine does not work for a file that stays as it is
	return ok, nil
}

// publish saves the translations and puts the outputs in place. Each one's hash is recorded
// before its file is replaced, so that a crash cannot make the file look edited.
func (p *pass) publish(memos []memo, group []*output) error {
	p.disk.Lock()
	defer p.disk.Unlock()

	var pending, finished []*output
	var contents [][]byte
	var before []stamp
	for _, out := range group {
		content, err := out.content()
		if err != nil {
			p.unfinished = append(p.unfinished, out.uses)
			p.problem(out.source.path, err)
			continue
		}
		r, err := p.store.record(out.key)
		if err != nil {
			return err
		}
		if now, ok := p.claim(out.key, r); ok && !p.gone(out.key.name) {
			out.record = record{Run: p.id, Input: out.source.stamp, Output: stamp{Hash: hashOf(content)}, Pending: true, Replaces: now.Hash}
			if !p.full && !r.Pending && r.Output.Hash == out.record.Output.Hash {
				out.record.Run = r.Run // it is still that run's output, which an earlier full run may improve on
			}
			pending, contents, before = append(pending, out), append(contents, content), append(before, now)
		}
	}
	if err := p.store.save(memos, p.full, pending); err != nil {
		return err
	}

	for i, out := range pending {
		after, err := p.replace(p.outputPath(out.key), before[i], contents[i], out.record.Output.Hash)
		if err != nil {
			p.problem(p.outputPath(out.key), err)
			continue
		}
		out.record = record{Run: out.record.Run, Input: out.source.stamp, Output: after}
		finished = append(finished, out)
	}
	return p.store.save(nil, false, finished)
}

// replace gives the file the content, unless it has that already, and returns its stamp.
func (p *pass) replace(path string, before stamp, content []byte, hash string) (stamp, error) {
	if before.Hash == hash {
		atomicfile.RemoveLeftover(path)
		return before, nil
	}
	file, err := atomicfile.CreateSingleWriter(path)
	if err != nil {
		return stamp{}, err
	}
	defer file.Discard()
	_, err = file.Write(content)
	info, statErr := file.Stat()
	if err := errors.Join(err, statErr, file.Sync()); err != nil {
		return stamp{}, err
	}

	// Much may have been written since the file was claimed, so look once more.
	if now, err := os.Lstat(path); err == nil && stampOf(now, before.Hash) != before {
		return stamp{}, errEdited
	}
	if err := file.Commit(); err != nil {
		return stamp{}, err
	}
	p.update(func(r *tarryv1.Run) { r.FilesWritten++ })
	return stampOf(info, hash), nil
}

// deleteOrphans deletes the outputs whose input has gone. A target that the job no longer
// has keeps its files.
func (p *pass) deleteOrphans(ctx context.Context, recorded []fileKey, names []string) error {
	p.disk.Lock()
	defer p.disk.Unlock()
	listed := slices.Sorted(slices.Values(names))
	var deleted []fileKey
	for _, key := range recorded {
		if _, found := slices.BinarySearch(listed, key.name); found || ctx.Err() != nil ||
			!slices.Contains(p.spec.Targets, key.target) || !p.gone(key.name) {
			continue
		}
		r, err := p.store.record(key)
		if err != nil {
			return err
		}
		if _, ok := p.claim(key, r); ok && p.delete(key) {
			deleted = append(deleted, key)
		}
	}
	return p.store.forget(deleted)
}

// delete removes an output file, and the folders that this leaves empty.
func (p *pass) delete(key fileKey) bool {
	atomicfile.RemoveLeftover(p.outputPath(key))
	switch err := os.Remove(p.outputPath(key)); {
	case err == nil:
		p.update(func(r *tarryv1.Run) { r.FilesDeleted++ })
	case !absent(err):
		p.problem(p.outputPath(key), err)
		return false
	}
	for key.name = path.Dir(key.name); key.name != "."; key.name = path.Dir(key.name) {
		// Remove would take a link or a file too.
		if info, err := os.Lstat(p.outputPath(key)); err != nil || !info.IsDir() || os.Remove(p.outputPath(key)) != nil {
			break
		}
	}
	return true
}
