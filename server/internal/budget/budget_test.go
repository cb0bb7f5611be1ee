package budget

import (
	"errors"
	"sync"
	"testing"

	"github.com/tarry/tarry/internal/access"
)

func TestAKeyThatIsRefusedTakesNoStreamFromOthers(t *testing.T) {
	const attempts = 100_000
	b := New(Limits{MaxStreams: 2})
	greedy := new(access.Account)
	share, err := b.Open(greedy)
	if err != nil {
		t.Fatal(err)
	}
	defer share.Close()

	var refused sync.WaitGroup
	defer refused.Wait()
	refused.Go(func() {
		for range attempts {
			if _, err := b.Open(greedy); !errors.Is(err, ErrTooManyOwnStreams) && !errors.Is(err, ErrTooManyStreams) {
				t.Errorf("a key that has its share got %v", err)
				return
			}
		}
	})
	for range attempts {
		s, err := b.Open(nil)
		if err != nil {
			t.Fatalf("the free stream was refused: %v", err)
		}
		s.Close()
	}
}
