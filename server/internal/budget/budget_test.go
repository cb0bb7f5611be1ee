package budget

import (
	"testing"
	"testing/synctest"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
	"github.com/tarry/tarry/internal/access"
	"github.com/tarry/tarry/internal/accesstest"
	"github.com/tarry/tarry/internal/quota"
	"github.com/tarry/tarry/server/internal/failure"
)

func TestTextsThatArePaidForTogetherAreChargedOrRefusedButNotBoth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		keys, err := access.Load(accesstest.Keys(t, "[{name: a, key: a, rate: 100}]"))
		if err != nil {
			t.Fatal(err)
		}
		account := keys.Find("a").Account
		b := New(Limits{MaxStreams: 10}, quota.New(quota.MinBytes))
		open := func(prepay int) *Stream {
			s, _ := b.Open(Client{Account: account, Prepay: prepay}, quota.Normal)
			return s
		}
		expect := func(failed *tarryv1.Error, want tarryv1.ErrorReason, wantLeft int) {
			t.Helper()
			if failed.GetReason() != want || account.Left() != wantLeft {
				t.Errorf("got %v with %d left; want %v with %d", failed, account.Left(), want, wantLeft)
			}
		}
		const ok = tarryv1.ErrorReason_ERROR_REASON_UNSPECIFIED

		first, second := open(60), open(60)
		expect(first.Spend(30), ok, 40)
		expect(second.Spend(30), tarryv1.ErrorReason_ERROR_REASON_RATE_LIMITED, 40)
		expect(first.Spend(20), ok, 40)
		first.Close() // Its last text had nothing to translate.
		second.Close()
		expect(nil, ok, 50)

		third := open(40)
		expect(third.Spend(10), ok, 10)
		third.CancelPrepayment(failure.Overloaded("full"))
		expect(third.Spend(10), tarryv1.ErrorReason_ERROR_REASON_OVERLOADED, 50)
		third.Close()
		expect(nil, ok, 50)
	})
}
