package document

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Some formats are ZIP archives, in which only some members have prose. These are its parts.
// The source of such a document is the parts one after another, each as NUL, name, NUL and text.
// XML allows no NUL, so the source can be cut again once it is translated.
const partMark = "\x00"

const (
	// maxMembers bounds the files in an archive.
	maxMembers = 10_000
	// maxUnpackedBytes bounds all that is unpacked from an archive. Other members are copied as they are packed.
	maxUnpackedBytes = 64 << 20
)

// IsArchive reports whether the format's files are binary. [Format.Unpack] gives the source of one.
func (f Format) IsArchive() bool { return f.spec().findParts != nil }

// An archive is a ZIP file in memory. Names are only looked up in it, so none can reach another file.
type archive struct {
	*zip.Reader
	members  map[string]*zip.File
	unpacked uint64 // the bytes that read has taken out
}

func openArchive(file []byte) (*archive, error) {
	r, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	switch {
	case bytes.HasPrefix(file, []byte("\xd0\xcf\x11\xe0")):
		return nil, errors.New("it has a password, or is in the format of Word 97; save it as a .docx with no password")
	case err != nil && !errors.Is(err, zip.ErrInsecurePath):
		return nil, fmt.Errorf("it is damaged, or is not a ZIP archive as its format requires: %w", err)
	case len(r.File) > maxMembers:
		return nil, fmt.Errorf("it holds %d files, and the limit is %d", len(r.File), maxMembers)
	}
	a := &archive{Reader: r, members: make(map[string]*zip.File, len(r.File))}
	var packed uint64
	for _, member := range r.File {
		if a.members[member.Name] != nil {
			return nil, fmt.Errorf("it is damaged: it holds %q twice", member.Name)
		}
		a.members[member.Name] = member
		// Members that shared their bytes would each be copied, and the output would have no bound.
		packed += min(member.CompressedSize64, uint64(len(file))+1)
	}
	if packed > uint64(len(file)) {
		return nil, errors.New("it is damaged: the files in it are larger than the whole")
	}
	return a, nil
}

// read returns a member that is XML, as UTF-8.
func (a *archive) read(name string) (string, error) {
	member := a.members[name]
	if member == nil {
		return "", fmt.Errorf("%s is missing from it", name)
	}
	if member.UncompressedSize64 > maxUnpackedBytes-a.unpacked {
		return "", fmt.Errorf("%s: the text unpacks to more than %d MiB, which is the limit; split the file", name, maxUnpackedBytes>>20)
	}
	a.unpacked += member.UncompressedSize64
	content, err := readMember(member)
	if err != nil {
		return "", fmt.Errorf("%s cannot be unpacked: %w", name, err)
	}
	declared := encodingNamed(xmlCharset(string(content[:min(len(content), HeadBytes)])))
	content, _, err = transform.Bytes(unicode.BOMOverride(cmp.Or(declared, encoding.Nop).NewDecoder()), content)
	if err != nil || !utf8.Valid(content) || bytes.Contains(content, []byte(partMark)) {
		return "", fmt.Errorf("%s is not text; it may be encrypted", name)
	}
	return string(content), nil
}

// readMember unpacks no more than the member's stated size. Package zip fails on one that has more.
func readMember(member *zip.File) ([]byte, error) {
	r, err := member.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	content := bytes.NewBuffer(make([]byte, 0, member.UncompressedSize64+bytes.MinRead))
	_, err = content.ReadFrom(r)
	return content.Bytes(), err
}

// UnpackedBytes returns the most that [Format.Unpack] takes out of an archive. It unpacks nothing.
func UnpackedBytes(file []byte) int {
	a, err := openArchive(file)
	if err != nil {
		return 0
	}
	var total uint64
	for _, member := range a.File {
		total += min(member.UncompressedSize64, maxUnpackedBytes)
	}
	return int(min(total, maxUnpackedBytes))
}

// Unpack returns the source of an archive in this format, for [Parse].
func (f Format) Unpack(file []byte) (string, error) {
	a, err := openArchive(file)
	if err != nil {
		return "", err
	}
	names, err := f.spec().findParts(a)
	if err != nil {
		return "", err
	}
	var pieces []string
	seen := make(map[string]bool)
	for _, name := range names {
		if seen[name] || strings.Contains(name, partMark) {
			continue
		}
		seen[name] = true
		content, err := a.read(name)
		if err != nil {
			return "", err
		}
		pieces = append(pieces, partMark, name, partMark, content)
	}
	return strings.Join(pieces, ""), nil
}

// parts yields the name and the text of each part in an archive's source.
func parts(source string) iter.Seq2[string, string] {
	return func(yield func(name, content string) bool) {
		_, rest, found := strings.Cut(source, partMark)
		for found {
			var name, content string
			name, rest, _ = strings.Cut(rest, partMark)
			content, rest, found = strings.Cut(rest, partMark)
			if !yield(name, content) {
				return
			}
		}
	}
}

// Pack returns the archive with the parts of a translated source in the place of its own. The
// members keep their order, and those that have not changed keep their bytes.
func Pack(file []byte, translated string) ([]byte, error) {
	a, err := openArchive(file)
	if err != nil {
		return nil, err
	}
	changed := make(map[string]string)
	for name, content := range parts(translated) {
		original, err := a.read(name)
		if err != nil {
			return nil, err
		}
		if content != original {
			changed[name] = content
		}
	}
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, member := range a.File {
		if content, ok := changed[member.Name]; ok {
			err = writeMember(w, member, content)
		} else {
			err = w.Copy(member)
		}
		if err != nil {
			return nil, fmt.Errorf("%s cannot be packed: %w", member.Name, err)
		}
	}
	err = cmp.Or(w.SetComment(a.Comment), w.Close())
	return out.Bytes(), err
}

// writeMember writes new content under a member's name and date, so that equal translations give equal archives.
func writeMember(w *zip.Writer, member *zip.File, content string) error {
	header := member.FileHeader
	header.Extra = nil // It may hold the old sizes.
	to, err := w.CreateHeader(&header)
	if err != nil {
		return err
	}
	_, err = io.WriteString(to, content)
	return err
}
