// Package sample makes up English sentences, for when the user brings none.
package sample

// Sentences returns 504 different sentences.
func Sentences() []string {
	who := [...]string{
		"The mayor", "Our new neighbour", "A doctor from the city hospital", "My sister",
		"The owner of the little bakery", "A young engineer", "The teacher",
	}
	what := [...]string{
		"wrote a long letter to the newspaper", "bought two tickets", "repaired the old bicycle",
		"explained the plan to the visitors", "found the missing key", "painted the garden fence",
		"cooked dinner for twelve people", "opened the window",
	}
	when := [...]string{
		"on Monday", "before the last train left the station", "early in the morning", "while it was raining",
		"after a long day at work", "last summer", "although nobody had asked for it", "yesterday", "during the holidays",
	}
	// The lengths have no common factor, so the three turn over together only after all.
	all := make([]string, len(who)*len(what)*len(when))
	for i := range all {
		all[i] = who[i%len(who)] + " " + what[i%len(what)] + " " + when[i%len(when)] + "."
	}
	return all
}
