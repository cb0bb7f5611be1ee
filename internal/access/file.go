package access

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tarry/tarry/internal/config"
)

const maxSecretBytes = 256

var validName = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN _.@-]{0,63}$`)

// An entry is one item of the file.
type entry struct {
	name, secret string
	rights       Rights
}

// CheckSecret returns an error unless the secret could be an API key, which must fit in a header.
func CheckSecret(secret string) error {
	if secret == "" || len(secret) > maxSecretBytes || strings.ContainsFunc(secret, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return fmt.Errorf("expected 1 to %d ASCII characters, with no spaces", maxSecretBytes)
	}
	return nil
}

func readFile(path string) ([]entry, error) {
	if err := config.CheckSecretFile(path); err != nil {
		return nil, err
	}
	root, err := config.Open(path)
	if err != nil {
		return nil, err
	}
	if !root.IsList() {
		return nil, fmt.Errorf(`%s: expected a list of keys, with lines such as "- {name: alice, key: SECRET}"`, path)
	}
	var entries []entry
	for _, item := range root.Items() {
		e, err := readEntry(item)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(entries, func(other entry) bool { return other.name == e.name || other.secret == e.secret })
		switch {
		case i < 0:
			entries = append(entries, e)
		case entries[i].name == e.name:
			return nil, item.Errorf("a second key is called %s", e.name)
		default:
			return nil, item.Errorf("%s has the same key as %s", e.name, entries[i].name)
		}
	}
	return entries, nil
}

func readEntry(item config.Node) (e entry, err error) {
	r := &e.rights
	err = item.Fields(func(field string, value config.Node) error {
		switch field {
		case "name":
			return value.Set(config.Parsed(&e.name, parseName))
		case "key":
			return value.Set(config.Parsed(&e.secret, func(s string) (string, error) { return s, CheckSecret(s) }))
		case "min-patience":
			return value.Set(config.Parsed(&r.MinPatience, parsePatience))
		case "default-patience":
			r.DefaultPatience = new(int32)
			return value.Set(config.Parsed(r.DefaultPatience, parsePatience))
		case "rate":
			return value.Set(config.Count(&r.Rate, 1))
		case "admin":
			return value.Set(config.Bool(&r.Admin))
		}
		// The error does not quote the field, since a typo such as "key:SECRET" makes the secret a field's name.
		return value.Errorf("a field that is none of name, key, min_patience, default_patience, rate and admin")
	})
	switch {
	case err != nil:
	case e.name == "":
		err = item.Errorf("name is required")
	case e.secret == "":
		err = item.Errorf("key is required")
	case r.DefaultPatience != nil && *r.DefaultPatience < r.MinPatience:
		err = item.Errorf("default_patience (%d) is below min_patience (%d)", *r.DefaultPatience, r.MinPatience)
	}
	return e, err
}

func parseName(s string) (string, error) {
	if !validName.MatchString(s) {
		return "", errors.New("expected up to 64 letters, digits, spaces and signs of _.@-, starting with a letter or digit")
	}
	return s, nil
}

func parsePatience(s string) (int32, error) {
	n, err := strconv.ParseInt(s, 10, 32)
	if err != nil {
		return 0, errors.New("expected a whole number that fits 32 bits")
	}
	return int32(n), nil
}
