package main

import (
	"fmt"
	"os"
	"regexp"
	"runtime"

	"github.com/tarry/tarry/internal/native"
)

func cores() int { return runtime.GOMAXPROCS(0) }

// describeMachine names the CPU, and the kernel that the native engine uses on it.
func describeMachine() (string, error) {
	info, err := os.ReadFile("/proc/cpuinfo")
	if err != nil {
		return "", err
	}
	kernel, err := native.Kernel()
	return fmt.Sprintf("%d cores of %s, with the %s kernel", cores(), cpuName(string(info)), kernel), err
}

// cpuName gives the family and model too, because a virtual machine may name only the brand.
func cpuName(cpuinfo string) string {
	found := regexp.MustCompile(`cpu family\s*: (\d+)\nmodel\s*: (\d+)\nmodel name\s*: (.+)`).FindStringSubmatch(cpuinfo)
	if found == nil {
		return "an unnamed " + runtime.GOARCH + " CPU"
	}
	return fmt.Sprintf("%s (family %s, model %s)", found[3], found[1], found[2])
}
