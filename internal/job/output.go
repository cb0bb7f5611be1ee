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

// mayReplace returns the output file's current fingerprint, and whether this run may replace or
// delete the file. If the file itself is the obstacle, it reports a problem. outputMu is held.
func (s *syncer) mayReplace(key fileKey, r outputRecord) (current fingerprint, ok bool) {
	if r.Run > s.id { // A later run has written the file.
		return fingerprint{}, false
	}
	current, err := readFingerprint(s.outputPath(key))
	switch {
	case err != nil:
	case s.leadsToInput(key):
		err = errLinked
	case s.force, current.Hash == "", current.Hash == r.Output.Hash, r.Pending && current.Hash == r.Replaces:
		return current, true
	case r.Run == 0:
		err = errForeign
	default:
		err = errEdited
	}
	s.reportProblem(s.outputPath(key), err)
	return current, false
}

// isStale reports whether an output needs work. If it, its input and its origin are unchanged, it
// finds that out without reading the files, and notes the warnings that the output still has.
func (s *syncer) isStale(key fileKey, input fs.FileInfo) (bool, error) {
	s.outputMu.Lock()
	defer s.outputMu.Unlock()
	r, err := s.store.record(key)
	if err != nil {
		return false, err
	}
	output, _ := os.Lstat(s.outputPath(key))
	isFinished := !r.Pending && !r.Warnings.Untranslated
	if !s.full && isFinished && r.Input.matches(input) && r.Output.matches(output) && s.router.isCurrent(r.Origin, key.target) {
		s.oldWarnings.add(s.inputPath(key.name), r.Warnings)
		return false, nil
	}
	// A file that may not be replaced is not worth translating.
	_, ok := s.mayReplace(key, r)
	return ok, nil
}

// publish saves the new translations and puts the finished outputs in place. Each one's hash is
// recorded before its file is replaced, so that a crash cannot make the file look edited.
func (s *syncer) publish() error {
	group := s.finished
	s.finished = nil
	defer s.addFilesDone(len(group))
	s.outputMu.Lock()
	defer s.outputMu.Unlock()

	var pending, written []*output
	for _, out := range group {
		ok, err := s.prepare(out)
		if err != nil {
			return err
		}
		if ok {
			pending = append(pending, out)
		}
	}
	if err := s.store.save(s.memory.unsaved, s.full, pending); err != nil {
		return err
	}
	s.memory.markSaved()

	var report warningReport
	for _, out := range pending {
		after, err := s.replace(out)
		if err != nil {
			s.reportProblem(s.outputPath(out.key), err)
			continue
		}
		out.record = outputRecord{Run: out.record.Run, Input: out.source.fingerprint, Output: after, Origin: out.route.origin, Warnings: out.warnings()}
		report.add(out.source.path, out.record.Warnings)
		written = append(written, out)
	}
	s.reportWarnings(report)
	return s.store.save(nil, false, written)
}

// prepare gives an output its content and its pending record. It returns false if the file
// must stay as it is. outputMu is held.
func (s *syncer) prepare(out *output) (ok bool, err error) {
	out.content, err = out.render()
	if err != nil {
		s.unfinished = append(s.unfinished, out.sentenceKeys)
		s.reportProblem(out.source.path, err)
		return false, nil
	}
	old, err := s.store.record(out.key)
	if err != nil {
		return false, err
	}
	out.before, ok = s.mayReplace(out.key, old)
	if !ok || s.inputDeleted(out.key.name) {
		return false, nil
	}
	hash := hashOf(out.content)
	out.record = outputRecord{Run: s.id, Input: out.source.fingerprint, Output: fingerprint{Hash: hash}, Origin: out.route.origin}
	out.record.Pending, out.record.Replaces = true, out.before.Hash
	if !s.full && !old.Pending && old.Output.Hash == hash {
		// The file still counts as the old run's, so that an earlier full run may yet improve on it.
		out.record.Run = old.Run
	}
	return true, nil
}

// replace gives an output's file its content, unless it has that already, and returns its fingerprint.
func (s *syncer) replace(out *output) (fingerprint, error) {
	path, before, hash := s.outputPath(out.key), out.before, out.record.Output.Hash
	if before.Hash == hash {
		atomicfile.RemoveLeftover(path)
		return before, nil
	}
	file, err := atomicfile.CreateSingleWriter(path)
	if err != nil {
		return fingerprint{}, err
	}
	defer file.Discard()
	_, err = file.Write(out.content)
	info, statErr := file.Stat()
	if err := errors.Join(err, statErr, file.Sync()); err != nil {
		return fingerprint{}, err
	}

	// The file may have been edited since mayReplace saw it, so check once more.
	if now, err := os.Lstat(path); err == nil && fingerprintOf(now, before.Hash) != before {
		return fingerprint{}, errEdited
	}
	if err := file.Commit(); err != nil {
		return fingerprint{}, err
	}
	s.update(func(r *tarryv1.Run) { r.FilesWritten++ })
	return fingerprintOf(info, hash), nil
}

// deleteOrphans deletes the outputs whose input has gone. A target that the job no longer
// has keeps its files.
func (s *syncer) deleteOrphans(ctx context.Context, recorded []fileKey, names []string) error {
	s.outputMu.Lock()
	defer s.outputMu.Unlock()
	listed := slices.Sorted(slices.Values(names))
	var deleted []fileKey
	for _, key := range recorded {
		_, found := slices.BinarySearch(listed, key.name)
		if found || ctx.Err() != nil || !slices.Contains(s.spec.Targets, key.target) || !s.inputDeleted(key.name) {
			continue
		}
		r, err := s.store.record(key)
		if err != nil {
			return err
		}
		if _, ok := s.mayReplace(key, r); ok && s.delete(key) {
			deleted = append(deleted, key)
		}
	}
	return s.store.deleteRecords(deleted)
}

// delete removes an output file, and the folders that this leaves empty.
func (s *syncer) delete(key fileKey) bool {
	atomicfile.RemoveLeftover(s.outputPath(key))
	switch err := os.Remove(s.outputPath(key)); {
	case err == nil:
		s.update(func(r *tarryv1.Run) { r.FilesDeleted++ })
	case !isNotExist(err):
		s.reportProblem(s.outputPath(key), err)
		return false
	}
	for dir := path.Dir(key.name); dir != "."; dir = path.Dir(dir) {
		folder := s.outputPath(fileKey{key.target, dir})
		// Check that it is a folder, because Remove would also delete a link or a file.
		if info, err := os.Lstat(folder); err != nil || !info.IsDir() || os.Remove(folder) != nil {
			break
		}
	}
	return true
}
