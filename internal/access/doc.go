// Package access says who may use a server, and how much: it reads API keys with their rights,
// and TLS certificates.
//
// It guarantees that:
//   - No error holds a key.
//   - The time that it takes to find a key tells nothing of any key.
//   - A reload that fails changes nothing.
//   - What a key has spent belongs to its name, and outlives a reload.
package access
