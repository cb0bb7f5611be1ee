// Package guard keeps a greedy decoder from writing loops and wrong numbers.
//
// A [Guard] sees each step's likeliest tokens, and takes the best. Damage shows only after
// some of it is written, so the guard then restarts the decoder. It dictates the tokens before
// the damage and another in its place, or the whole translation with the source's number in it.
// That gives these guarantees:
//
//   - A translation without damage is the greedy one, and costs no extra step.
//   - The outcome depends only on the sentence and the model.
//   - Restarts repeat at most three times as many steps as the translation may have. After that,
//     a loop is cut short, and a wrong number is left for the caller to find.
package guard
