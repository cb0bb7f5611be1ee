package document

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"strings"
	"time"
)

// An archiveSpec describes a format whose files are ZIP archives. The members that have prose are its parts.
type archiveSpec struct {
	mediaType string
	lineName  string // what messages call a line of a part's source

	// findParts returns the names of the parts, in the order of reading.
	findParts func(*archive) ([]string, error)
	// extract returns the source of a part, and merge returns the part for a translation of that.
	// If they are nil, a part is its own source.
	extract func(part string) (string, error)
	merge   func(part, translated string) (string, error)
	// writeRest must be set along with extract. It writes what a part has apart from its source.
	writeRest func(w io.Writer, part string)
	// undoResave, if it is set, returns an edited source without what merely saving the file has changed in it.
	undoResave func(written, edited string) string
}

// IsArchive reports whether the format's files are binary. [Format.Unpack] gives the source of one.
func (f Format) IsArchive() bool { return f.spec().archive != nil }

// MediaType returns the content type for a download. All text is plain, so that no browser runs it.
func (f Format) MediaType() string {
	if f.IsArchive() {
		return f.spec().archive.mediaType
	}
	return "text/plain; charset=utf-8"
}

// ArchiveIndexBytes returns an upper bound on the heap that [ArchiveBytes] holds.
func ArchiveIndexBytes(file []byte) int {
	const memberBytes = 512 // apart from the two copies of its name and comment
	return baseBytes + 3*len(file) + memberBytes*bytes.Count(file, []byte("PK\x01\x02"))
}

// ArchiveBytes returns an upper bound on the heap that [Format.Unpack] or [Format.Pack] holds at
// once, apart from their arguments. It unpacks nothing.
func ArchiveBytes(file []byte) int {
	const (
		perByte      = 16 // A part is held with two copies of what it may grow to. See maxGrowth.
		elementBytes = 480
		streamBytes  = 4 << 20 // The compressor has tables of its own.
	)
	a, err := openArchive(file)
	if err != nil {
		return ArchiveIndexBytes(file)
	}
	var unpacked uint64
	for _, member := range a.File {
		if mayBeXML(member.Name) {
			unpacked += min(member.UncompressedSize64, maxUnpackedBytes)
		}
	}
	size := int(min(unpacked, maxUnpackedBytes))
	return ArchiveIndexBytes(file) + streamBytes + perByte*size + elementBytes*min(size/len("<a/>"), maxTreeNodes)
}

// Unpack returns the source of an archive in this format, for [Parse].
func (f Format) Unpack(file []byte) (string, error) {
	spec := f.spec().archive
	a, err := openArchive(file)
	if err != nil {
		return "", err
	}
	names, err := spec.findParts(a)
	if err != nil {
		return "", err
	}
	var pieces []string
	seen := make(map[string]bool)
	for _, name := range names {
		if seen[name] {
			continue
		}
		seen[name] = true
		source, err := a.read(name)
		if err == nil && spec.extract != nil {
			source, err = spec.extract(source)
		}
		if err != nil {
			return "", fmt.Errorf("%s: %w", name, err)
		}
		pieces = append(pieces, partMark, name, partMark, source)
	}
	return strings.Join(pieces, ""), nil
}

// Pack returns an archive with the translation of its source in it. The members keep their order,
// and those that have not changed keep their bytes.
func (f Format) Pack(file []byte, translated string) ([]byte, error) {
	a, err := openArchive(file)
	if err != nil {
		return nil, err
	}
	places := maps.Collect(parts(translated))
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, member := range a.File {
		if place, isPart := places[member.Name]; isPart {
			err = f.spec().archive.writePart(w, a, member, place.Of(translated))
		} else {
			err = copyMember(w, member)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", member.Name, err)
		}
	}
	err = cmp.Or(w.SetComment(a.Comment), w.Close())
	return out.Bytes(), err
}

func (spec *archiveSpec) writePart(w *zip.Writer, a *archive, member *zip.File, translated string) error {
	original, err := a.read(member.Name)
	if err == nil && spec.merge != nil {
		translated, err = spec.merge(original, translated)
	}
	if err != nil {
		return err
	}
	if translated == original {
		return w.Copy(member)
	}
	if m := xmlDeclaration.FindStringSubmatchIndex(translated); m != nil && !strings.EqualFold(translated[m[2]:m[3]], "utf-8") {
		translated = translated[:m[2]] + "UTF-8" + translated[m[3]:]
	}
	to, err := w.CreateHeader(freshHeader(member))
	if err != nil {
		return err
	}
	_, err = io.WriteString(to, translated)
	return err
}

func copyMember(w *zip.Writer, member *zip.File) error {
	if strings.HasSuffix(member.Name, "/") && member.CompressedSize64 > 0 {
		// Some programs compress a folder's empty content, which Copy refuses.
		_, err := w.CreateHeader(freshHeader(member))
		return err
	}
	return w.Copy(member)
}

// freshHeader returns a member's header for new content. It keeps the date, so that equal translations give equal archives.
func freshHeader(member *zip.File) *zip.FileHeader {
	header := member.FileHeader
	header.Extra = nil            // It may hold the old sizes.
	header.Modified = time.Time{} // Package zip then writes the older fields for it, as they are.
	return &header
}
