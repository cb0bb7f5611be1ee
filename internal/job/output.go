package job

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/atomicfile"
	"github.com/tarry/tarry/internal/jobspec"
)

var (
	errLinked  = errors.New("a link makes this one of the job's own input files")
	errForeign = errors.New("the job did not write this file, so it is left as it is; move it away, or run with --force")
	errEdited  = errors.New("it has been edited since the job wrote it, so it is left as it is; " +
		"give the job edits: learn to keep the corrections and go on updating it, or move it away, or run with --force")
	errEditedCopy = errors.New("it has been changed since the job copied it, so it is left as it is; exclude it, or move it away, or run with --force")
	errEditedLate = errors.New("it has an edit that this run did not see in time, so it is left as it is for the next run to learn")
	errTranslated = errors.New("it is an earlier translation of a file that the job would now copy, so it is left as it is; " +
		"delete it to get the copy, or translate such files in a job with format: text")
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
	case r.owns(current), s.force && !s.isLateEdit(key, r):
		return current, true
	case r.Run == 0:
		err = errForeign
	default:
		err = s.editedError(key, r)
	}
	s.reportProblem(s.outputPath(key), err)
	return current, false
}

// editedError says why an output that has been edited is left as it is.
func (s *syncer) editedError(key fileKey, r outputRecord) error {
	switch {
	case r.Origin.Copied:
		return errEditedCopy
	case s.isLateEdit(key, r):
		return errEditedLate
	}
	return cmp.Or(s.untraced[key], errEdited)
}

// isLateEdit reports whether an edited output was changed after this run learned its edits. Even
// a forced run leaves it, since the next run may learn it.
func (s *syncer) isLateEdit(key fileKey, r outputRecord) bool {
	return s.spec.Edits == jobspec.Learn && r.Run != 0 && !r.Origin.Copied && s.untraced[key] == nil
}

// isUpToDate reports, without reading any file, whether the run can skip an output. input may be nil.
func (s *syncer) isUpToDate(key fileKey, r outputRecord, input fs.FileInfo) bool {
	output, _ := os.Lstat(s.outputPath(key))
	isFinished := !r.Pending && !r.Outdated && !r.Warnings.Untranslated
	return !s.full && isFinished && r.Input.matches(input) && r.Output.matches(output) && s.router.isCurrent(r.Origin, key.target)
}

// isStale reports whether an output needs work. If it is up to date, it notes the warnings that it still has.
func (s *syncer) isStale(key fileKey, input fs.FileInfo) (bool, error) {
	s.outputMu.Lock()
	defer s.outputMu.Unlock()
	r, err := s.store.record(key)
	if err != nil {
		return false, err
	}
	if s.isUpToDate(key, r, input) {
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
	s.finished, s.finishedBytes = nil, 0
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
	s.hasChangedRecords = s.hasChangedRecords || len(pending) > 0

	var report warningReport
	for _, out := range pending {
		after, err := s.replace(out)
		if err != nil {
			s.reportProblem(s.outputPath(out.key), err)
			continue
		}
		out.record.Output, out.record.Warnings = after, out.warnings()
		out.record.Pending, out.record.Replaces, out.record.ReplacedBaseline = false, "", baselineRef{}
		report.add(out.source.path, out.record.Warnings)
		written = append(written, out)
	}
	s.reportWarnings(report)
	return s.store.save(nil, false, written)
}

// prepare gives an output its content and its pending record. It returns false if the file
// must stay as it is. outputMu is held.
func (s *syncer) prepare(out *output) (ok bool, err error) {
	old, err := s.store.record(out.key)
	if err == nil && old.Run == 0 {
		err = s.store.inheritEdits(out.key, out.source.fingerprint.Hash)
	}
	if err != nil {
		return false, err
	}
	if err := s.applyCorrections(out); err != nil {
		return false, err
	}
	s.memory.completeUpgraded(out.sentences)
	textHash, err := s.render(out)
	if err != nil {
		s.unfinished = append(s.unfinished, out.sentenceKeys)
		s.reportProblem(out.source.path, err)
		return false, nil
	}
	out.before, ok = s.mayReplace(out.key, old)
	if !ok || s.inputDeleted(out.key.name) {
		return false, nil
	}
	changesFile := out.before.Hash != "" && out.before.Hash != out.record.Output.Hash
	if changesFile && out.source.isCopied() && !old.Origin.Copied && !s.force {
		s.reportProblem(s.outputPath(out.key), errTranslated)
		return false, nil
	}
	s.markPending(out, old, textHash)
	return true, nil
}

// markPending has an output's record say what it is about to replace.
func (s *syncer) markPending(out *output, old outputRecord, textHash string) {
	r := &out.record
	r.Pending, r.Replaces, r.ReplacedBaseline = true, out.before.Hash, old.Baseline
	if old.Pending && out.before.Hash != old.Output.Hash {
		r.ReplacedBaseline = old.ReplacedBaseline
	}
	if old.Equivalent == textHash && out.before.Hash == old.Output.Hash && !s.force {
		r.Output.Hash, r.Equivalent = old.Output.Hash, old.Equivalent
	}
	if !s.full && !old.Pending && old.Output.Hash == r.Output.Hash {
		// The file still counts as the old run's, so that an earlier full run may yet improve on it.
		r.Run = old.Run
	}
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
	err = out.writeTo(file)
	info, statErr := file.Stat()
	if err := errors.Join(err, statErr, file.Sync()); err != nil {
		return fingerprint{}, err
	}

	// The file may have been edited since mayReplace saw it, so check once more.
	if now, err := os.Lstat(path); err == nil && fingerprintOf(now, before.Hash) != before {
		return fingerprint{}, s.editedError(out.key, out.record)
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
	s.hasChangedRecords = s.hasChangedRecords || len(deleted) > 0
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
