package main

import (
	"github.com/spf13/pflag"
	"go.uber.org/zap"

	"github.com/tarry/tarry/worker"
)

// dispatchOptions are the flags with which tarry serve joins a fleet.
type dispatchOptions struct{}

func (*dispatchOptions) register(*pflag.FlagSet) {}

func (*dispatchOptions) validate() error { return nil }

// A fleetLink is a dispatcher's hold on its fleet.
type fleetLink struct {
	fleet worker.Fleet
	field zap.Field
	close func()
}

func (*dispatchOptions) open(*zap.Logger) (*fleetLink, error) {
	return &fleetLink{field: zap.Skip(), close: func() {}}, nil
}
