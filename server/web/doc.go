// Package web is Tarry's HTTP port: LibreTranslate's and DeepL's APIs, the stream over a WebSocket,
// and a web page.
//
// A [Front] is a gRPC client of the server behind it, so each request takes the same path as
// any other and meets the same limits. It guarantees that:
//   - A route that translates, or shows the queue or jobs, acts with the rights of its API key.
//   - A client that disconnects cancels its work, except for a document of DeepL's API.
//   - Connections, bodies, messages and downloads are charged to the server's memory, and the
//     time that a client may stall is bounded.
//   - Only the routes that translate answer pages of other origins. Glossaries need an API key or
//     a named origin for that.
//   - No route shows, and no log holds, another client's text.
//
// This package is only wiring. Under internal, transport serves HTTP, form reads fields and translate
// handles texts and uploads, each for any API. libretranslate, deepl, tarryapi and page add routes.
// To add an API, write a package like libretranslate, and mount it in [Start].
package web
