// Package server is Tarry's gRPC server: TranslationService over a pool of engines.
//
// [Server.Serve] runs it with health, reflection, keepalive and logging. To add the
// service to a [google.golang.org/grpc.Server] of your own, use [Server.Register].
//
// To follow a sentence, start at Translate in stream.go, and go on to internal/request/request.go.
package server
