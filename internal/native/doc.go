// Package native is Tarry's own engine. It runs Bergamot's models and T5 on the CPU, with
// continuous batching. It is a library: [Translator] is its whole interface.
//
// Each sentence becomes a row on one core. A core keeps a lane for each order of magnitude
// of patience, and a lane decodes one token of all its rows in a step. Between any two
// sublayers, the core may turn to another lane. That gives these guarantees:
//
//   - The lane with the lowest-ranked row runs alone. A row's rank is its patience plus the
//     number of rows that reached the engine before it. Urgent rows come before all others.
//   - A lane that is passed loses no work, and stands still for at most maxPause at a time.
//   - A translation does not depend on the other rows, or on pauses.
//   - A cancelled row leaves before its next token.
//
// Below this package, checkpoint reads a model's files, codec turns text into ids and back,
// transformer has the layers, and kernel has the arithmetic. Package guard chooses each row's
// tokens, with numeral to check its numbers, and align follows its attention.
package native
