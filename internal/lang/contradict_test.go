package lang

import "testing"

func TestTextInAnotherLanguageContradicts(t *testing.T) {
	for _, c := range []struct{ prose, stated string }{
		{"Das Haus ist klein.", "en"},
		{"Das ist gut.", "es"},
		{"Je ne sais pas où il est.", "en-GB"},
		{"¿Dónde está la estación de tren?", "en"},
		{"Where is the train station?", "de"},
		{"Я не знаю, где он живёт.", "en"},
		{"今日はとてもいい天気ですね。", "en"},
		{"Please close the door behind you.", "zh-Hant"},
	} {
		if !Contradicts(c.prose, mustParse(t, c.stated)) {
			t.Errorf("%q passes for %s", c.prose, c.stated)
		}
	}
}

func TestTextInTheStatedLanguageDoesNotContradict(t *testing.T) {
	for _, c := range []struct{ prose, stated string }{
		{"Das Haus ist klein.", "de"},
		{"Das ist gut.", "de-AT"},
		{"Jeg vet ikke hvor han bor.", "nb"},
		{"Ne znam gde on sada živi.", "sr"},
		{"這個問題我們還沒有解決。", "zh"},
		{"He said: Das Haus ist klein, aber es ist sehr schön, and left.", "en"},
		// The detector knows neither Swiss German nor Hindi in Latin letters.
		{"Das Huus isch chlii und schön.", "gsw"},
		{"Mujhe nahin pata ki vah kahan hai.", "hi-Latn"},
	} {
		if Contradicts(c.prose, mustParse(t, c.stated)) {
			t.Errorf("%q contradicts %s", c.prose, c.stated)
		}
	}
}

func TestLabelsNamesAndCodeDoNotContradict(t *testing.T) {
	for _, prose := range []string{
		"", "OK", "No.", "Save as", "Open recent file", "Delete selected items", "Invalid date format", "Add a comment",
		"Enter a valid URL", "Import data via API", "Déjà vu", "per diem rate", "Page 3 of 12",
		"Ludwig van Beethoven", "Ursula von der Leyen", "Universidad Nacional Autónoma de México", "Rio de Janeiro, São Paulo",
		"Charles de Gaulle", "Oscar de la Renta", "北京大学", "Фёдор Михайлович Достоевский",
		"sudo apt install nginx", "git rebase -i origin/main", "for (int i = 0; i < n; i++) {", "kubectl get pods -n kube-system",
		"if err != nil { return err }", "https://example.de/das/ist/gut", "SELECT id, name FROM users;", "X1 X2 X3 [1] [2]",
	} {
		if Contradicts(prose, English) {
			t.Errorf("%q contradicts English", prose)
		}
	}
}
