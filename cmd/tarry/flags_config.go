package main

import (
	"github.com/spf13/pflag"

	"github.com/tarry/tarry/internal/config"
)

// A configFile is the value of --config. It keeps the file's content, because a pipe can be read only once.
type configFile struct {
	path string      // empty if there is no file
	root config.Node // set by fillFlags
}

func (f *configFile) Type() string { return "string" }

func (f *configFile) String() string { return f.path }

func (f *configFile) Set(path string) error {
	f.path = path
	return nil
}

func addConfigFlag(flags *pflag.FlagSet) {
	flags.Var(new(configFile), config.FileFlag, "YAML `file` whose keys are the flags of tarry serve, and jobs")
}

// configFileOf returns the value of --config, which is empty for a command that lacks the flag.
func configFileOf(flags *pflag.FlagSet) *configFile {
	if flag := flags.Lookup(config.FileFlag); flag != nil {
		return flag.Value.(*configFile)
	}
	return new(configFile)
}

// fillFlags sets the flags that the command line left out, from variables and from --config.
func fillFlags(flags *pflag.FlagSet) (err error) {
	fileKeys := pflag.NewFlagSet("", pflag.ContinueOnError)
	new(serveFlags).register(fileKeys)
	fileKeys.AddFlagSet(newWorker().Flags())
	configFileOf(flags).root, err = config.Fill(flags, fileKeys)
	return err
}
