// Package text takes prose to a model and back without damage. It is pure, and its cost is linear.
//
//   - [ProtectedSpans] finds what must come back as it is: addresses, variables, tags and emoji.
//   - [Split] finds the sentences, across the line breaks of wrapped text.
//   - A [Draft] sends a model each sentence with placeholders for its protected spans. It checks
//     the answers, and asks again in another way until every placeholder has come back once.
//   - It does the same until every [Term] of a glossary has come out as its target.
package text
