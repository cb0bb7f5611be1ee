package main

import (
	"fmt"
	"os"

	"github.com/prometheus/procfs"
)

const mebibyte = 1 << 20

// processTree returns a process and its descendants.
func processTree(pid int) ([]procfs.Proc, error) {
	all, err := procfs.AllProcs()
	if err != nil {
		return nil, err
	}
	children := make(map[int][]procfs.Proc)
	for _, p := range all {
		// Only a process that has just ended has no stat.
		if stat, err := p.Stat(); err == nil {
			children[stat.PPID] = append(children[stat.PPID], p)
		}
	}
	root, err := procfs.NewProc(pid)
	tree := []procfs.Proc{root}
	for i := 0; i < len(tree); i++ {
		tree = append(tree, children[tree[i].PID]...)
	}
	return tree, err
}

// resetPeakMemory makes Linux forget the peaks that a process tree reached while it started.
func resetPeakMemory(pid int) error {
	const resetPeak = "5" // See proc_pid_clear_refs(5).
	tree, err := processTree(pid)
	if err != nil {
		return err
	}
	for _, p := range tree {
		if err := os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", p.PID), []byte(resetPeak), 0); err != nil {
			return err
		}
	}
	return nil
}

// peakMebibytes adds up the peak resident memory of each process in a tree. That errs on the
// high side, as it counts a shared page for every process that maps it.
func peakMebibytes(pid int) (float64, error) {
	tree, err := processTree(pid)
	if err != nil {
		return 0, err
	}
	var bytes uint64
	for _, p := range tree {
		status, err := p.NewStatus()
		if err != nil {
			return 0, err
		}
		bytes += status.VmHWM
	}
	return float64(bytes) / mebibyte, nil
}

// residentMebibytes returns the present size of one process.
func residentMebibytes(pid int) (float64, error) {
	p, err := procfs.NewProc(pid)
	if err != nil {
		return 0, err
	}
	status, err := p.NewStatus()
	return float64(status.VmRSS) / mebibyte, err
}
