package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/spf13/pflag"
	"go.uber.org/zap"

	"github.com/tarry/tarry/internal/access"
	"github.com/tarry/tarry/server"
)

// accessOptions are the flags that say who may use tarry serve.
type accessOptions struct {
	keysFile  string
	anonymous bool
	tlsFiles  access.TLSFiles

	tls *access.TLS // validate loads it; nil without TLS
}

func (o *accessOptions) register(flags *pflag.FlagSet) {
	flags.StringVar(&o.keysFile, "api-keys", "", "YAML `file` of API keys, one of which every client then needs")
	flags.BoolVar(&o.anonymous, "allow-anonymous", false, "listen beyond loopback even though there are no API keys")
	flags.StringVar(&o.tlsFiles.Cert, "tls-cert", "", "PEM `file` of a certificate, with which both ports speak TLS")
	flags.StringVar(&o.tlsFiles.Key, "tls-key", "", "PEM `file` of that certificate's key")
	flags.StringVar(&o.tlsFiles.CA, "tls-client-ca", "", "PEM `file` of authorities, from which every client then needs a certificate")
}

// validate reads the files, and judges the addresses of --listen and --http before either is opened.
func (o *accessOptions) validate(listen, http string) (warnings []string, err error) {
	switch files := o.tlsFiles; {
	case (files.Cert == "") != (files.Key == ""):
		return nil, errors.New("--tls-cert and --tls-key need each other")
	case files.Cert == "" && files.CA != "":
		return nil, errors.New("--tls-client-ca needs --tls-cert and --tls-key")
	case files.Cert != "":
		if o.tls, err = access.LoadTLS(files); err != nil {
			return nil, fmt.Errorf("TLS: %w", err)
		}
	}
	if o.keysFile != "" {
		if _, err := access.Load(o.keysFile); err != nil {
			return nil, fmt.Errorf("--api-keys: %w", err)
		}
	}

	for _, port := range []struct{ flag, address string }{{"--listen", listen}, {"--http", http}} {
		switch host, _, err := net.SplitHostPort(port.address); {
		case port.flag == "--http" && port.address == "off", err == nil && access.IsLoopback(host):
		case err != nil:
			return nil, fmt.Errorf("%s must be an address such as %s, not %q", port.flag, defaultAddress, port.address)
		case o.keysFile == "" && !o.anonymous:
			return nil, fmt.Errorf("%s %s is beyond loopback, and there are no API keys; give --api-keys, or --allow-anonymous to let anyone in", port.flag, port.address)
		case o.keysFile != "" && o.tls == nil:
			warnings = append(warnings, fmt.Sprintf("%s %s has no TLS, so API keys cross the network in the clear unless a proxy adds it", port.flag, port.address))
		}
	}
	return warnings, nil
}

// catchHangUps keeps SIGHUP from ending the process. One that comes early waits in the channel.
func catchHangUps() <-chan os.Signal {
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	return hangUps
}

// reloadOn reads the files again at each signal, until stop.
func (o *accessOptions) reloadOn(signals <-chan os.Signal, srv *server.Server, log *zap.Logger) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var reloading sync.WaitGroup
	reloading.Go(func() {
		for {
			select {
			case <-signals:
				o.reload(srv, log)
			case <-ctx.Done():
				return
			}
		}
	})
	return func() {
		cancel()
		reloading.Wait()
	}
}

func (o *accessOptions) reload(srv *server.Server, log *zap.Logger) {
	report := func(what string, err error) {
		if err != nil {
			log.Error("keeping the old "+what, zap.Error(err))
		} else {
			log.Info("reloaded the " + what)
		}
	}
	if o.keysFile != "" {
		report("API keys", srv.ReloadKeys())
	}
	if o.tls != nil {
		report("TLS files", o.tls.Reload())
	}
	if o.keysFile == "" && o.tls == nil {
		log.Info("nothing to reload")
	}
}
