//go:build !amd64 && !arm64

package kernel

// weightOffset is added to each weight where it is stored.
const weightOffset = 0

func assemblySets() []*Set { return nil }
