package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"

	"github.com/spf13/pflag"
	"go.uber.org/zap/zapcore"

	"github.com/tarry/tarry/cmd/tarry/internal/app"
	"github.com/tarry/tarry/internal/access"
	"github.com/tarry/tarry/internal/config"
	"github.com/tarry/tarry/internal/telemetry"
	"github.com/tarry/tarry/server/web"
)

const (
	defaultAddress     = "127.0.0.1:50051"
	defaultHTTPAddress = "127.0.0.1:5050"
)

// serveFlags are the flags of tarry serve. Most are bound straight to a field of a Config. Each is
// also a TARRY_ variable and a key of the --config file, with no further code.
type serveFlags struct {
	serverFlags
	jobFlags
	serve app.ServeConfig
	fleet dispatcherFlags
	tls   tlsFlags

	allowAnonymous bool
	otlpEndpoint   string
	logLevel       zapcore.Level
}

// register adds the flags in the order of the help. tarry check and tarry jobs take them all too, mostly
// hidden. Those of registerEngines and registerLimits also go to translate, bench and demo, and in part to worker.
func (f *serveFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.serve.Listen, "listen", defaultAddress, "`address` to serve gRPC on")

	f.serve.Web.MaxBodyBytes = web.DefaultMaxBodyBytes
	flags.StringVar(&f.serve.HTTP, "http", defaultHTTPAddress, "`address` to serve the HTTP APIs and the web page on, or off")
	flags.Int32Var(&f.serve.Web.Patience, "http-patience", 0, "patience of a text over HTTP that names none")
	flags.Int32Var(&f.serve.Web.FilePatience, "http-file-patience", bulkPatience, "patience of a file over HTTP that names none")
	flags.StringSliceVar(&f.serve.Web.AllowOrigins, "allow-origin", nil,
		"`origin` whose pages may translate, such as https://example.com; repeatable (default: all)")
	flags.Var(config.Size(&f.serve.Web.MaxBodyBytes, 1), "max-body-bytes", "largest body of an HTTP request, files included")

	flags.StringVar(&f.server.GlossaryFile, "glossary", "", "CSV or TSV `file` of terms that every translation must use")

	flags.StringVar(&f.server.APIKeysFile, "api-keys", "", "YAML `file` of API keys, one of which every client then needs")
	flags.BoolVar(&f.allowAnonymous, "allow-anonymous", false, "listen beyond loopback even though there are no API keys")
	f.tls.cert.register(flags, "tls-cert", "PEM `file` of a certificate, with which both ports speak TLS")
	f.tls.key.register(flags, "tls-key", "PEM `file` of that certificate's key")
	f.tls.ca.register(flags, "tls-client-ca", "PEM `file` of authorities, from which every client then needs a certificate")

	addLogFlag(flags, &f.logLevel)
	flags.StringVar(&f.serve.Telemetry.Metrics, "metrics", "",
		"`address` to serve Prometheus's /metrics on, over plain HTTP (default: on the HTTP port)")
	flags.StringVar(&f.otlpEndpoint, "otlp-endpoint", "",
		"`URL` of an OpenTelemetry collector to send traces to (default: OTEL_EXPORTER_OTLP_ENDPOINT, or none)")
	flags.StringVar(&f.serve.Telemetry.Profiles, "pprof", "", "loopback `address` to serve Go's profiles on (default: none)")

	f.jobFlags.register(flags)
	f.fleet.register(flags)
	f.registerEngines(flags)
	f.registerLimits(flags)
}

// load validates the flags and reads the files that they name, each once. It opens no port and
// downloads nothing. The configuration's log goes to stderr.
func (f *serveFlags) load(file *configFile, stderr io.Writer) (app.ServeConfig, error) {
	err := errors.Join(
		cmp.Or(f.loadOrigins(), f.loadTLS(), withPrefix("--api-keys", f.server.LoadAPIKeys()), f.validateAddresses()),
		withPrefix("--glossary", f.server.LoadGlossary()),
		f.loadJobs(file),
		f.validate(),
		f.fleet.load(),
		f.loadTelemetry(),
	)
	cfg := f.serve
	cfg.ServerConfig = f.serverConfig(stderr, f.logLevel)
	cfg.Jobs = f.jobs
	cfg.Fleet = f.fleet.config
	return cfg, err
}

// loadOrigins validates each origin, and spells it as browsers do.
func (f *serveFlags) loadOrigins() error {
	defaultPorts := map[string]string{"http": ":80", "https": ":443"}
	for i, origin := range f.serve.Web.AllowOrigins {
		origin = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(origin)), "/")
		example := strings.Replace(origin, "*", "1", 1) // A digit is valid in both a host and a port.
		u, err := url.Parse(example)
		valid := err == nil && u.Host != "" && example == u.Scheme+"://"+u.Host && !strings.Contains(example, "*")
		if !valid && origin != "*" {
			return fmt.Errorf("--allow-origin must be a scheme and a host with at most one *, such as https://example.com, not %q", origin)
		}
		f.serve.Web.AllowOrigins[i] = strings.TrimSuffix(origin, defaultPorts[u.Scheme])
	}
	return nil
}

func (f *serveFlags) loadTLS() (err error) {
	if err := f.tls.validate(true); err != nil || !f.tls.given() {
		return err
	}
	f.serve.TLS, err = access.LoadTLS(f.tls.files())
	return withPrefix("TLS", err)
}

func (f *serveFlags) loadTelemetry() (err error) {
	t := &f.serve.Telemetry
	if err := validateMetrics(t.Metrics); err != nil {
		return err
	}
	if t.Profiles != "" && !isLoopback(t.Profiles) {
		return fmt.Errorf("--pprof asks for no key, so it must be a loopback address such as 127.0.0.1:6060, not %q", t.Profiles)
	}
	t.Collector, err = telemetry.FindCollector(f.otlpEndpoint)
	return err
}

func validateMetrics(address string) error {
	if address != "" && !isAddress(address) {
		return fmt.Errorf("--metrics must be an address such as 127.0.0.1:9464, not %q", address)
	}
	return nil
}

func (f *serveFlags) validateAddresses() error {
	exposed := f.exposedPorts()
	switch {
	case f.serve.HTTP != app.Off && !isAddress(f.serve.HTTP):
		return fmt.Errorf("--http must be an address such as %s, or off, not %q", defaultHTTPAddress, f.serve.HTTP)
	case !isAddress(f.serve.Listen):
		return fmt.Errorf("--listen must be an address such as %s, not %q", defaultAddress, f.serve.Listen)
	case len(exposed) > 0 && f.server.APIKeysFile == "" && !f.allowAnonymous:
		return fmt.Errorf("%s is beyond loopback, and there are no API keys; give --api-keys, or --allow-anonymous to let anyone in", exposed[0])
	}
	return nil
}

// exposedPorts returns the flags, with their values, that let other machines translate.
func (f *serveFlags) exposedPorts() (flags []string) {
	if !isLoopback(f.serve.Listen) {
		flags = append(flags, "--listen "+f.serve.Listen)
	}
	if f.serve.HTTP != app.Off && !isLoopback(f.serve.HTTP) {
		flags = append(flags, "--http "+f.serve.HTTP)
	}
	return flags
}

// warnings says what is valid but unwise, and notes what cannot be judged yet. Call load first.
func (f *serveFlags) warnings() (warnings, notes []string) {
	hasKeys := f.server.APIKeysFile != ""
	if hasKeys && f.serve.TLS == nil {
		for _, port := range f.exposedPorts() {
			warnings = append(warnings, port+" has no TLS, so API keys cross the network in the clear unless a proxy adds it")
		}
	}
	if metrics := f.serve.Telemetry.Metrics; metrics != "" && !isLoopback(metrics) && !hasKeys && !f.allowAnonymous {
		warnings = append(warnings, "--metrics is beyond loopback, where anyone can read the server's load and its jobs' names")
	}
	ofJobs, notes := f.jobWarnings()
	return append(warnings, ofJobs...), notes
}

func isAddress(address string) bool {
	_, _, err := net.SplitHostPort(address)
	return err == nil
}

func isLoopback(address string) bool {
	host, _, err := net.SplitHostPort(address)
	return err == nil && access.IsLoopback(host)
}
