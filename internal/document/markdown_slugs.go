package document

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/tarry/tarry/internal/text"
)

// githubSlug follows the package github-slugger.
func githubSlug(heading string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-', unicode.In(r, unicode.L, unicode.M, unicode.Nd, unicode.Nl, unicode.Pc):
			return r
		}
		return -1
	}, strings.ToLower(heading))
}

var (
	slugGap   = regexp.MustCompile(`[-\s]+`)
	shortcode = regexp.MustCompile(`\B:[a-z][\w+-]*:\B`)
)

// mkdocsSlug follows Python-Markdown's toc extension. It leaves out icons such as :material-cat:, as a site that shows them does.
func mkdocsSlug(heading string) string {
	ascii := strings.Map(func(r rune) rune {
		if r < unicode.MaxASCII && (text.IsAlphanumeric(r) || unicode.IsSpace(r) || r == '_' || r == '-') {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKD.String(shortcode.ReplaceAllString(heading, "")))
	return slugGap.ReplaceAllString(strings.TrimSpace(ascii), "-")
}

// A slugger numbers the headings that have the same slug.
type slugger struct {
	separator string
	used      map[string]slugUse
}

type slugUse struct {
	at      int32 // where the first heading with the slug is
	repeats int32
}

// unique returns the anchor of a heading at a position, and the position of the first heading with its slug.
func (s *slugger) unique(slug string, at int) (id string, first int) {
	if s.used == nil {
		s.used = make(map[string]slugUse)
	}
	use, isTaken := s.used[slug]
	if !isTaken {
		use.at = int32(at)
	}
	for id = slug; isTaken; {
		use.repeats++
		id = slug + s.separator + strconv.Itoa(int(use.repeats))
		_, isTaken = s.used[id]
	}
	s.used[id] = slugUse{at: use.at}
	s.used[slug] = use
	return id, int(use.at)
}
