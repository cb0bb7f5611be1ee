package access

import (
	"net"
	"strings"
)

// IsLoopback takes any name but localhost to be beyond, since what it stands for may change.
func IsLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
