package job

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
)

// correct gives sentence i a person's translation, which has no warnings.
func (out *output) correct(i int, text string) {
	out.sentences[i] = &translation{memoryEntry: memoryEntry{Text: text}, isCorrection: true}
}

// applyCorrections gives a finished output the corrections as they are now. Some may have come
// or gone while it was being translated. outputMu is held, so no more come before it is recorded.
func (s *syncer) applyCorrections(out *output) error {
	if out.source.isCopied() {
		return nil
	}
	corrected, err := s.store.corrections(out.route.origin.Source, out.key.target, out.doc)
	if err != nil {
		return err
	}
	edits, err := s.store.edits(out.key)
	if err != nil {
		return err
	}
	for i, t := range out.sentences {
		text, ok := corrected[i]
		if ok {
			out.correct(i, text)
		} else if t.isCorrection { // It has been removed, and this run has not asked the model.
			out.record.Outdated = true
		}
	}
	out.marks = edits.Marks
	placed, _ := edits.place(out.doc)
	for i, edit := range placed {
		out.correct(i, edit.Text)
	}
	return nil
}

// render gives a finished output its content, its baseline and its record, and returns its hash for
// [outputRecord.Equivalent]. It fails with the first sentence that has failed.
func (s *syncer) render(out *output) (textHash string, err error) {
	out.record.Run, out.record.Input = s.id, out.source.fingerprint
	if out.source.isCopied() {
		out.record.Output.Hash = out.source.fingerprint.Hash
		out.record.Origin = origin{Settings: s.router.settings, Copied: true}
		return out.record.Output.Hash, nil
	}

	texts := make([]string, len(out.sentences))
	for i, t := range out.sentences {
		if t.err != nil {
			return "", fmt.Errorf("%s%w", out.where(i), t.err)
		}
		texts[i] = t.Text
	}
	b := newBaseline(out.source, out.options, out.doc, texts)
	text := b.join(out.marks)
	out.content, err = out.source.content.Encode(text)
	b.Assets = out.options.Format.AssetsDigest(out.content)
	out.record.Output.Hash, out.record.Origin = hashOf(out.content), out.route.origin
	out.record.Baseline, out.blobs = b.encode()
	return b.hashOf(text), err
}

// writeTo writes a prepared output. A copy is streamed from its input, which must not have changed since it was hashed.
func (out *output) writeTo(w io.Writer) error {
	if !out.source.isCopied() {
		_, err := w.Write(out.content)
		return err
	}
	file, err := out.source.open()
	if err != nil {
		return err
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(io.MultiWriter(w, sum), file); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != out.record.Output.Hash {
		return errors.New("its input changed while it was being copied, so it is left for the next run")
	}
	return nil
}
