// Package web is Tarry's HTTP port: LibreTranslate's API, the stream over a WebSocket, and a
// web page.
//
// A [Front] is a gRPC client of the server behind it, so each request takes the same path as
// any other and meets the same limits. It guarantees that:
//   - A route that translates, or shows the queue or jobs, acts with the rights of its API key.
//   - A client that disconnects cancels its work.
//   - Connections, bodies, messages and downloads are charged to the server's memory, and the
//     time that a client may stall is bounded.
//   - Only the routes that translate answer pages of other origins.
//   - No route shows, and no log holds, another client's text.
//
// This package is only wiring. Under internal, transport serves HTTP for any API, translate handles
// texts and uploads for any API, and libretranslate, tarryapi and page each add routes. To add an
// API, write a package like libretranslate, and mount it in [Start].
package web
