package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/tarry/tarry/internal/access"
	"github.com/tarry/tarry/internal/config"
)

// tlsFlags name the PEM files of one end of a connection. The server's ports, the connection to the
// broker and the connection to a server each have such a set.
type tlsFlags struct{ cert, key, ca fileFlag }

// A fileFlag remembers its own name, for errors.
type fileFlag struct{ name, path string }

func (f *fileFlag) register(flags *pflag.FlagSet, name, usage string) {
	f.name = name
	flags.StringVar(&f.path, name, "", usage)
}

// check checks the flag's path, if it has one.
func (f *fileFlag) check(check func(path string) error) error {
	if f.path == "" {
		return nil
	}
	return withPrefix("--"+f.name, check(f.path))
}

func (f *tlsFlags) given() bool { return f.files() != access.TLSFiles{} }

func (f *tlsFlags) files() access.TLSFiles {
	return access.TLSFiles{Cert: f.cert.path, Key: f.key.path, CA: f.ca.path}
}

// validate checks that the flags make sense together, and that none holds a secret in place of a path.
// It reads no file. The end that listens cannot speak TLS without a certificate of its own.
func (f *tlsFlags) validate(listens bool) error {
	switch {
	case (f.cert.path == "") != (f.key.path == ""):
		return fmt.Errorf("--%s and --%s need each other", f.cert.name, f.key.name)
	case listens && f.cert.path == "" && f.ca.path != "":
		return fmt.Errorf("--%s needs --%s and --%s", f.ca.name, f.cert.name, f.key.name)
	}
	return cmp.Or(f.key.check(config.CheckSecretFile), f.cert.check(config.CheckNotContent), f.ca.check(config.CheckNotContent))
}
