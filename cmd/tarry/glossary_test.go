package main

import "testing"

func TestGlossariesOnTheCommandLineAndInTheServer(t *testing.T) {
	inFolder(t, map[string]string{
		"server.csv": "en,de\nqueue,Stau\njob,Auftrag\n",
		"mine.tsv":   "en\tde\tfr\nqueue\tReihe\tfile\nTarry\n",
		"bad.csv":    "en,de\na,b,c\n",
	})
	const input = "Tarry has a queue.\n\nThe queue has a job.\n"
	address, _ := startServe(t, uppercaseEngine(), "--glossary=server.csv")
	tarry(t, input, "translate", "--to=de", "--server", address).expect(t, 0, "TARRY HAS A Stau.\n\nTHE Stau HAS A Auftrag.\n")
	tarry(t, input, "translate", "--to=de", "--server", address, "--glossary=mine.tsv").expect(t, 0, "Tarry HAS A Reihe.\n\nTHE Reihe HAS A Auftrag.\n")
	tarry(t, input, "translate", "--to=de", uppercaseEngine(), "--glossary=mine.tsv").expect(t, 0, "Tarry HAS A Reihe.\n\nTHE Reihe HAS A JOB.\n")

	tarry(t, input, "translate", "--to=es", "--glossary=mine.tsv").expect(t, 1, "", "--glossary: mine.tsv has no column for es")
	tarry(t, "", "serve", "--glossary=bad.csv").expect(t, 1, "", "--glossary: bad.csv, line 2")
}
