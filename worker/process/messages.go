package process

import (
	enginev1 "github.com/tarry/tarry/gen/tarry/engine/v1"
	"github.com/tarry/tarry/worker"
	"github.com/tarry/tarry/worker/internal/wire"
)

func batchInput(id uint32, b *worker.Batch) *enginev1.Input {
	batch := &enginev1.Batch{Id: id, Model: b.Model, Urgent: b.Urgent, Items: wire.Items(b)}
	return &enginev1.Input{Kind: &enginev1.Input_Batch{Batch: batch}}
}

func cancelInput(id uint32, item int) *enginev1.Input {
	cancel := &enginev1.Cancel{Batch: id, Item: uint32(item)}
	return &enginev1.Input{Kind: &enginev1.Input_Cancel{Cancel: cancel}}
}
