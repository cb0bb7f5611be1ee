package config

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"
	"github.com/xhit/go-str2duration/v2"
)

// Count returns a flag value for a whole number that is no less than minimum.
func Count(p *int, minimum int) pflag.Value {
	return &value[int]{p: p, kind: "n", format: strconv.Itoa, parse: func(s string) (int, error) {
		n, err := strconv.ParseInt(s, 10, 32)
		if err != nil || int(n) < minimum {
			return 0, fmt.Errorf("expected a whole number from %d to %d", minimum, math.MaxInt32)
		}
		return int(n), nil
	}}
}

// Size returns a flag value for a number of bytes, such as 4096 or 4MiB, that is no less than minimum.
func Size(p *int, minimum int) pflag.Value {
	format := func(n int) string {
		if n == 0 {
			return "0"
		}
		return humanize.IBytes(uint64(n))
	}
	return &value[int]{p: p, kind: "size", format: format, parse: func(s string) (int, error) {
		n, err := humanize.ParseBytes(s)
		if err != nil || n > math.MaxInt/16 || int(n) < minimum {
			return 0, fmt.Errorf("expected a size such as 4096 or 4MiB, of at least %d", minimum)
		}
		return int(n), nil
	}}
}

// Duration returns a flag value for a positive duration, which may be in days or weeks too.
func Duration(p *time.Duration) pflag.Value {
	format := func(d time.Duration) string {
		if d == 0 {
			return "0" // The help leaves out a default of "0".
		}
		return d.String()
	}
	return &value[time.Duration]{p: p, kind: "duration", format: format, parse: func(s string) (time.Duration, error) {
		d, err := str2duration.ParseDuration(s)
		if err != nil || d <= 0 {
			return 0, errors.New("expected a duration above zero, such as 1ms, 30s, 2m, 3h, 7d or 52w")
		}
		return d, nil
	}}
}

// Bool returns a flag value for true or false.
func Bool(p *bool) pflag.Value {
	return Parsed(p, func(s string) (bool, error) {
		b, err := strconv.ParseBool(s)
		if err != nil {
			return false, errors.New("expected true or false")
		}
		return b, nil
	})
}

// Parsed returns a flag value that parse reads.
func Parsed[T any](p *T, parse func(string) (T, error)) pflag.Value {
	return &value[T]{p: p, kind: "string", format: func(v T) string { return fmt.Sprint(v) }, parse: parse}
}

// List adds a key that only the file can set, and calls add with each of its items.
func List(flags *pflag.FlagSet, name string, add func(Node) error) {
	flags.VarPF(list(add), name, "", "").Hidden = true
}

type list func(Node) error

func (list) Type() string { return "list" }

func (list) String() string { return "" }

func (list) Set(string) error { return errors.New("only the --config file can set it") }

type value[T any] struct {
	p      *T
	kind   string
	format func(T) string
	parse  func(string) (T, error)
}

func (v *value[T]) Type() string { return v.kind }

func (v *value[T]) String() string { return v.format(*v.p) }

func (v *value[T]) Set(s string) error {
	parsed, err := v.parse(s)
	if err == nil {
		*v.p = parsed
	}
	return err
}
