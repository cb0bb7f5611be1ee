package hub

import (
	"cmp"
	"net/http"
	"net/url"
	"os"
	"strings"

	"golang.org/x/net/http/httpproxy"
)

// UsesSOCKS reports whether the environment sends HTTPS through a SOCKS proxy.
func UsesSOCKS() bool { return strings.HasPrefix(readProxies().HTTPSProxy, "socks") }

// readProxies returns the environment's proxies. Unlike net/http, it falls back on ALL_PROXY.
func readProxies() *httpproxy.Config {
	all := cmp.Or(os.Getenv("ALL_PROXY"), os.Getenv("all_proxy"))
	if address, ok := strings.CutPrefix(all, "socks://"); ok {
		all = "socks5://" + address // GNOME's settings write that.
	}
	config := httpproxy.FromEnvironment()
	config.HTTPProxy = cmp.Or(config.HTTPProxy, all)
	config.HTTPSProxy = cmp.Or(config.HTTPSProxy, all)
	return config
}

// Transport returns a transport for downloads, through the environment's proxy.
func Transport() *http.Transport {
	proxyFor := readProxies().ProxyFunc()
	return &http.Transport{Proxy: func(r *http.Request) (*url.URL, error) { return proxyFor(r.URL) }}
}
