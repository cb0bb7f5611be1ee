// Package glossary reads glossaries, and finds their terms in text.
//
//   - A [File] is a spreadsheet with a column for each language.
//   - A [Glossary] is the terms for one target language, from a file or from a request.
//   - A client calls [Glossary.Lookup], to send each text with only the terms that it needs.
//   - The server calls [Find], and package text then sees that each match comes out as its term.
package glossary
