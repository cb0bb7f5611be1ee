package quota

import (
	"context"
	"errors"
	"flag"
	"slices"
	"testing"
	"testing/synctest"

	"go.uber.org/goleak"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // The command line, which is parsed later, may choose another.
	goleak.VerifyTestMain(m)
}

func TestAnOwnerHoldsAsMuchAsItLeavesFree(t *testing.T) {
	p := NewPool(1200)
	for _, c := range []struct {
		owner  string
		class  Class
		amount int
		want   error
	}{
		{"a", Patient, 601, ErrTooLarge},
		{"a", Patient, 600, nil},
		{"a", Patient, 1, ErrShareFull},
		{"b", Patient, 301, ErrShareFull},
		{"b", Patient, 300, nil},
		{"", Patient, 300, nil},
		{"c", Patient, 1, ErrFull},
		{"a", Normal, 50, nil},
		{"a", Normal, 1, ErrFull},
		{"c", Normal, 25, nil},
		{"c", Urgent, 50, nil},
	} {
		if _, err := p.Share(c.owner).Take(c.class, c.amount); !errors.Is(err, c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
	if p.Used() != 1325 || p.Refusals() != 5 {
		t.Errorf("%d are used, after %d refusals", p.Used(), p.Refusals())
	}
}

func TestTwoOwnersAlwaysLeaveRoomForAThirdAndAllComesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const limit = 9600
		p := NewPool(limit)
		anyClass := rapid.Map(rapid.IntRange(0, int(classes)-1), func(n int) Class { return Class(n) })
		grants := map[string][]Grant{}
		for range rapid.IntRange(1, 200).Draw(t, "steps") {
			owner := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "owner")
			share, amount := p.Share(owner), rapid.IntRange(0, limit/4).Draw(t, "amount")
			if held := grants[owner]; len(held) > 0 && rapid.IntRange(0, 3).Draw(t, "shrink") == 0 {
				i := rapid.IntRange(0, len(held)-1).Draw(t, "which")
				held[i] = share.Shrink(held[i], amount/8)
			} else if g, err := share.Take(anyClass.Draw(t, "class"), amount); err == nil {
				grants[owner] = append(held, g)
			}

			g, err := p.Share("c").Take(Patient, limit/8)
			if p.Share("c").Release(g); err != nil || p.Used() > limit*3/2 {
				t.Fatalf("a third owner got %v, with %d used", err, p.Used())
			}
		}
		for owner, held := range grants {
			for _, g := range held {
				p.Share(owner).Release(g)
			}
		}
		if p.Used() != 0 {
			t.Fatalf("%d are still used", p.Used())
		}
	})
}

func TestWhatIsForcedBeyondAShareCostsOnlyItsOwner(t *testing.T) {
	p := NewPool(1200)
	forced := p.Share("a").Force(2000)
	if _, err := p.Share("a").Take(Urgent, 1); err == nil {
		t.Error("the owner could take more")
	}
	if _, err := p.Share("b").Take(Patient, 600); err != nil || p.Used() != 2600 {
		t.Errorf("another owner got %v, with %d used", err, p.Used())
	}
	p.Share("a").Release(forced)
	if _, err := p.Share("a").Take(Patient, 300); err != nil {
		t.Errorf("after the release, the owner got %v", err)
	}
}

func TestStrangersWhoAskForTheStatusTakeOnlyItsReserve(t *testing.T) {
	strangers := NewPool(1200).Share(Anonymous)
	for err := error(nil); err == nil; {
		_, err = strangers.Take(Status, 10)
	}
	if _, err := strangers.Take(Patient, 600); err != nil {
		t.Error(err)
	}
}

func TestOwnersTakeTurnsAndEachOnesLeastPatientWaitGoesFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPool(1, 0)
		first, _ := p.Share("a").Wait(t.Context(), Patient, 1)
		var order []string
		wait := func(ctx context.Context, name string, class Class) {
			go func() {
				share := p.Share(name[:1])
				if g, err := share.Wait(ctx, class, 1); err == nil {
					order = append(order, name)
					share.Release(g)
				}
			}()
			synctest.Wait()
		}
		gone, leave := context.WithCancel(t.Context())
		wait(t.Context(), "a1", Patient)
		wait(t.Context(), "a2", Patient)
		wait(gone, "c", Urgent)
		wait(t.Context(), "b1", Patient)
		wait(t.Context(), "b2", Patient)
		wait(t.Context(), "a, urgent", Urgent)
		leave()
		synctest.Wait()
		p.Share("a").Release(first)
		synctest.Wait()
		if want := []string{"b1", "a, urgent", "b2", "a1", "a2"}; !slices.Equal(order, want) {
			t.Errorf("the order is %q, want %q", order, want)
		}
		if _, err := p.Share("").Wait(t.Context(), Urgent, 2); !errors.Is(err, ErrTooLarge) {
			t.Errorf("a wait that could never end got %v", err)
		}
	})
}

func TestAnUrgentTextIsParsedWhilePatientOnesFillEveryCore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, done := New(MinBytes), make(chan struct{})
		defer close(done)
		for range r.parsers.common + 3 {
			go func() { _ = r.Parse(t.Context(), "", Patient, 1, func() { <-done }) }()
		}
		synctest.Wait()
		held := 0
		if err := r.Parse(t.Context(), "", Urgent, 1000, func() { held = r.Held() }); err != nil || held != r.parsers.common+1000 {
			t.Errorf("got %v, with %d bytes held", err, held)
		}
	})
}
