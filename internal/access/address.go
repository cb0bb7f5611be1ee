package access

import (
	"net"
	"strings"
)

// IsLoopback reports whether host is localhost or a loopback address. No other name counts,
// since what it resolves to may change.
func IsLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
