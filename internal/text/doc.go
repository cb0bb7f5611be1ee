// Package text takes prose to a model and back without damage. It is pure, and its cost is linear.
//
//   - [Atoms] finds what must come back as it is: addresses, placeholders, tags and emoji.
//   - [Split] finds the sentences, across the line breaks of wrapped text.
//   - A [Draft] decides what a model is asked, checks its answers, and asks again in
//     another way until every atom is back, once.
package text
