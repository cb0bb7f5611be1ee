package builtin

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tarry/tarry/internal/native/t5"
)

var errNotNative = errors.New("the native backend runs only Bergamot's models and T5 in safetensors, " +
	"so use --backend auto or ctranslate2")

func notNative(m model, cause any) error {
	return fmt.Errorf("the model %s is of another kind (%v): %w", m.from, cause, errNotNative)
}

// ensureNative fills m.nativeDir unless it is up to date. For a model of another kind, the
// error wraps errNotNative.
func (s *setup) ensureNative(ctx context.Context, m model) error {
	done, err := m.nativeState()
	if done || err != nil {
		return err
	}
	if err := s.checkConvertible(m); err != nil {
		return err
	}
	if err := s.installNative(ctx, m); err != nil {
		return s.explainFailure(ctx, err)
	}
	_, err = m.nativeState()
	return err
}

// nativeState reports whether set-up has already dealt with m, and why that gave no model.
func (m model) nativeState() (done bool, err error) {
	path := filepath.Join(m.nativeDir, recordFile)
	record, err := readJSON[record](path)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return false, unreadable(path)
	case err != nil, record.Revision != m.revision:
		return false, nil //nolint:nilerr // What is damaged or stale is made again.
	case record.Unsupported != "":
		return true, notNative(m, record.Unsupported)
	default:
		return record.Bytes == convertedBytes(m.nativeDir), nil
	}
}

// convertedBytes returns the size of those of a converted model's files that dir has.
func convertedBytes(dir string) (total int64) {
	for _, name := range []string{t5.ConfigFile, t5.VocabularyFile, t5.ConvertedFile} {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil {
			total += info.Size()
		}
	}
	return total
}

// checkConvertible finds the reasons to stop that need no lock and no network.
func (s *setup) checkConvertible(m model) error {
	if !m.onHub {
		return checkFolder(m)
	}
	converted, err := readManifest(m.ctranslate2Dir)
	if err == nil && converted.Tokenizer != t5.VocabularyFile {
		return notNative(m, "it is not a T5")
	}
	if s.Offline {
		return s.refuseOffline("the model " + m.from + " has not been fetched")
	}
	return nil
}

func checkFolder(m model) error {
	has := func(name string) bool { return exists(filepath.Join(m.origin, name)) }
	for _, name := range []string{t5.ConfigFile, t5.VocabularyFile} {
		if !has(name) {
			return notNative(m, "it has no "+name)
		}
	}
	if !has(t5.CheckpointFile) && !has(t5.IndexFile) {
		return notNative(m, "it has no "+t5.CheckpointFile)
	}
	_, err := t5.ReadConfig(m.origin)
	if errors.Is(err, t5.ErrUnsupported) {
		return notNative(m, err)
	}
	if err != nil {
		return fmt.Errorf("the model %s cannot be used: %w", m.from, err)
	}
	return nil
}

func (s *setup) installNative(ctx context.Context, m model) error {
	unlock, err := s.cache.lock(ctx, s.Progress)
	if err != nil {
		return err
	}
	defer unlock()

	// The lock's last holder may have done the work.
	done, err := m.nativeState()
	if done || err != nil {
		return err
	}
	return install(m.nativeDir, func(dir, scratch string) error {
		r := record{Name: m.origin, Revision: m.revision}
		err := s.convert(ctx, m, dir, filepath.Join(scratch, "download"))
		if errors.Is(err, t5.ErrUnsupported) {
			r.Unsupported = err.Error()
		} else if err != nil {
			return err
		}
		r.Bytes = convertedBytes(dir)
		return r.write(dir)
	})
}

// convert writes m's int8 form into dir. A hub model's float weights go to downloads.
func (s *setup) convert(ctx context.Context, m model, dir, downloads string) error {
	from := m.origin
	if m.onHub {
		from = downloads
		if err := s.download(ctx, m, downloads); err != nil {
			return explainDownload(m, err)
		}
	}
	s.report("Converting %s to int8. This happens once.", m.from)
	err := t5.Convert(ctx, from, dir)
	if err != nil && !errors.Is(err, t5.ErrUnsupported) {
		return fmt.Errorf("the model %s could not be converted for the native backend: %w", m.from, err)
	}
	return err
}
