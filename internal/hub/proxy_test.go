package hub

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestAllProxyAppliesWhereNoOtherDoes(t *testing.T) {
	for _, c := range []struct {
		all, https, no, want string
		usesSOCKS            bool
	}{
		{want: "<nil>"},
		{all: "socks5://127.0.0.1:1080", want: "socks5://127.0.0.1:1080", usesSOCKS: true},
		{all: "socks://127.0.0.1:1080", want: "socks5://127.0.0.1:1080", usesSOCKS: true},
		{all: "socks5://127.0.0.1:1080", https: "http://127.0.0.1:3128", want: "http://127.0.0.1:3128"},
		{all: "http://127.0.0.1:3128", no: "hub.test", want: "<nil>"},
	} {
		for _, name := range []string{"all_proxy", "https_proxy", "no_proxy"} {
			t.Setenv(name, "")
		}
		t.Setenv("ALL_PROXY", c.all)
		t.Setenv("HTTPS_PROXY", c.https)
		t.Setenv("NO_PROXY", c.no)
		proxy, err := Transport().Proxy(httptest.NewRequestWithContext(t.Context(), http.MethodGet, "https://hub.test/", nil))
		if err != nil || fmt.Sprint(proxy) != c.want || UsesSOCKS() != c.usesSOCKS {
			t.Errorf("with %+v the proxy is %v, %v, and UsesSOCKS is %v", c, proxy, err, UsesSOCKS())
		}
	}
}
