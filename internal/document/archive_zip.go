package document

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxMembers   = 10_000
	maxPathBytes = 1 << 10
	// maxUnpackedBytes bounds all that is unpacked from an archive. Other members are copied as they are packed.
	maxUnpackedBytes = 64 << 20
)

// An archive is a ZIP file in memory. Names are only looked up in it, so none can reach another file.
type archive struct {
	*zip.Reader
	members  map[string]*zip.File
	unpacked uint64 // the bytes that read has taken out
}

func openArchive(file []byte) (*archive, error) {
	if bytes.HasPrefix(file, []byte("\xd0\xcf\x11\xe0")) {
		return nil, errors.New("it has a password, or is in the format of Word 97; save it as a .docx with no password")
	}
	r, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, fmt.Errorf("it is damaged, or is not a ZIP archive as its format requires: %w", err)
	}
	if len(r.File) > maxMembers {
		return nil, fmt.Errorf("it holds %d files, and the limit is %d", len(r.File), maxMembers)
	}
	a := &archive{Reader: r, members: make(map[string]*zip.File, len(r.File))}
	left := uint64(len(file))
	for _, member := range r.File {
		switch {
		case len(member.Name) > maxPathBytes || strings.Contains(member.Name, partMark):
			return nil, fmt.Errorf("it is damaged: the name %.40q has a NUL, or more than %d bytes", member.Name, maxPathBytes)
		case a.members[member.Name] != nil:
			return nil, fmt.Errorf("it is damaged: it holds %q twice", member.Name)
		case member.CompressedSize64 > left: // Members that shared their bytes would each be copied.
			return nil, errors.New("it is damaged: the files in it are larger than the whole")
		}
		a.members[member.Name] = member
		left -= member.CompressedSize64
	}
	return a, nil
}

// mayBeXML reports false for the name of a picture, a font or the like, which is never unpacked.
func mayBeXML(name string) bool {
	kind := kindOfName(strings.ToLower(name))
	return kind == "" || kind == otherXML
}

// read returns a member that is XML, as UTF-8. Word and EPUB allow only that and UTF-16.
func (a *archive) read(name string) (string, error) {
	member := a.members[name]
	switch {
	case member == nil:
		return "", errors.New("it is missing from the archive")
	case !mayBeXML(name):
		return "", errors.New("its name is not that of XML")
	case member.UncompressedSize64 > maxUnpackedBytes-a.unpacked:
		return "", fmt.Errorf("the archive's text unpacks to more than %d MiB, which is the limit; split the file", maxUnpackedBytes>>20)
	}
	a.unpacked += member.UncompressedSize64
	content, err := readMember(member)
	if err != nil {
		return "", fmt.Errorf("it cannot be unpacked: %w", err)
	}
	content, _, err = transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), content)
	if err != nil || !utf8.Valid(content) || bytes.Contains(content, []byte(partMark)) {
		return "", errors.New("it is not text in UTF-8 or UTF-16; it may be encrypted")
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

// references returns the members that some elements of a list refer to. target returns an element's
// address, which is relative to the member base, or "" to pass over it.
func (a *archive) references(list, element, base string, target func(*xmlNode) string) ([]string, error) {
	source, err := a.read(list)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", list, err)
	}
	var names []string
	for e, err := range xmlTrees(source, func(name xml.Name) bool { return name.Local == element }) {
		if err != nil {
			return nil, fmt.Errorf("%s: %w", list, err)
		}
		address := target(e)
		if address == "" {
			continue
		}
		member := a.resolve(base, address)
		if member == nil {
			return nil, fmt.Errorf("%s: line %d: %.100q is missing from the archive", list, lineAt(source, e.Start), address)
		}
		names = append(names, member.Name)
	}
	return names, nil
}

// resolve returns the member that an address in another refers to, or nil.
func (a *archive) resolve(base, address string) *zip.File {
	if !path.IsAbs(address) {
		address = path.Dir(base) + "/" + address
	}
	name := strings.TrimPrefix(path.Clean(address), "/")
	if unescaped, err := url.PathUnescape(name); err == nil && a.members[unescaped] != nil {
		name = unescaped
	}
	return a.members[name]
}
