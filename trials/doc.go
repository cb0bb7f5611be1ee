// Package trials has only tests. They put the tarry program through faults, floods and
// benchmarks, as real processes on loopback, and need Linux.
//
// Engines and brokers are the test binary, run again. To keep the log of every process,
// give go test the flag -artifacts.
package trials
