package builtin

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tarry/tarry/internal/hub"
	"github.com/tarry/tarry/internal/native/t5"
)

// download fetches a T5 checkpoint. Every reason to refuse it comes before the large files.
func (s *setup) download(ctx context.Context, m model, dir string) error {
	if err := hub.Download(ctx, m.origin, m.revision, t5.ConfigFile, dir, nil); err != nil {
		return err
	}
	config, err := t5.ReadConfig(dir)
	if err != nil {
		return err
	}
	files, err := findWeights(ctx, m, dir)
	if err != nil {
		return err
	}
	err = hub.Download(ctx, m.origin, m.revision, t5.VocabularyFile, dir, nil)
	if errors.Is(err, hub.ErrNoFile) {
		return fmt.Errorf("%w: it has no %s", t5.ErrUnsupported, t5.VocabularyFile)
	}
	if err != nil {
		return err
	}
	if _, err := t5.ReadVocabulary(dir, config); err != nil {
		return err
	}

	s.report("Downloading %s from Hugging Face", m.from)
	for _, name := range files {
		progress := newProgress(s.Progress)
		err := hub.Download(ctx, m.origin, m.revision, name, dir, progress.update)
		progress.close()
		if err != nil {
			return err
		}
	}
	return nil
}

// findWeights returns the names of a checkpoint's weights: one file, or the shards that an
// index lists. It leaves that index in dir.
func findWeights(ctx context.Context, m model, dir string) ([]string, error) {
	single, err := hub.Has(ctx, m.origin, m.revision, t5.CheckpointFile)
	if single || err != nil {
		return []string{t5.CheckpointFile}, err
	}
	err = hub.Download(ctx, m.origin, m.revision, t5.IndexFile, dir, nil)
	if errors.Is(err, hub.ErrNoFile) {
		return nil, fmt.Errorf("%w: it has no %s", t5.ErrUnsupported, t5.CheckpointFile)
	}
	if err != nil {
		return nil, err
	}
	index, err := os.ReadFile(filepath.Join(dir, t5.IndexFile))
	if err != nil {
		return nil, err
	}
	return t5.Shards(index)
}

func explainDownload(m model, err error) error {
	_, diskFailed := errors.AsType[*fs.PathError](err)
	switch {
	case diskFailed, errors.Is(err, t5.ErrUnsupported):
		return err
	case errors.Is(err, hub.ErrNoModel), errors.Is(err, hub.ErrNoFile):
		return fmt.Errorf("the model %s cannot be used: there is no such folder, and on the hub: %w", m.from, err)
	case errors.Is(err, hub.ErrGated), errors.Is(err, hub.ErrOffline):
		return fmt.Errorf("the model %s could not be downloaded: %w", m.from, err)
	default:
		return downloadFailed(m, err)
	}
}

func downloadFailed(m model, cause error) error {
	return fmt.Errorf("the model %s could not be downloaded (%w): check the network and try again. "+
		"For a proxy set HTTPS_PROXY, for a mirror set HF_ENDPOINT, or give --model a folder", m.from, cause)
}
