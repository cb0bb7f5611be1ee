package panics

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
)

func quoteText(text string) { panic(text) }

func wrapText(text string) { panic(errors.New(text)) }

func overrunText(text string) { _ = text[len(text)+1] }

func TestAPanicIsDescribedWithItsStackAndWithoutText(t *testing.T) {
	for _, c := range []struct {
		fault           func(string)
		value, function string
	}{
		{quoteText, "of type string", "quoteText"},
		{wrapText, "of type *errors.errorString", "wrapText"},
		{overrunText, "index out of range [7]", "overrunText"},
	} {
		caught := Catch(func() error {
			c.fault("secret")
			return nil
		})
		caughtAgain := Catch(func() error { panic(caught) })

		core, logs := observer.New(zap.ErrorLevel)
		failed := false
		func() {
			defer Recover(zap.New(core), func() { failed = true })
			c.fault("secret")
		}()
		if !failed {
			t.Errorf("%s: the work was not failed", c.function)
		}

		for _, got := range []string{caught.Error(), caughtAgain.Error(), fmt.Sprint(logs.All()[0].ContextMap())} {
			if !strings.Contains(got, c.value) || !strings.Contains(got, c.function) || strings.Contains(got, "secret") {
				t.Errorf("%s is described as:\n%s", c.function, got)
			}
		}
	}
}

func TestWithoutAPanicNothingChanges(t *testing.T) {
	defer Recover(nil, func() { t.Error("the work was failed") })
	if err := Catch(func() error { return io.EOF }); !errors.Is(err, io.EOF) {
		t.Errorf("the error became %v", err)
	}
}
