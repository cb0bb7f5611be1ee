package plural

import "testing"

// FuzzCompile checks that no formula panics, and that brackets around one do not change it.
func FuzzCompile(f *testing.F) {
	f.Add("n%10==1 && n%100!=11 ? 0 : n/0 >= 2 || !(n-1) ? 1 : 2", uint64(21))
	f.Fuzz(func(t *testing.T, source string, n uint64) {
		plain, err := compile(source)
		if err != nil || len(source)+len("()") > maxExpressionBytes {
			return
		}
		if bracketed, err := compile("(" + source + ")"); err != nil || bracketed(n) != plain(n) {
			t.Errorf("%q changes in brackets, for %d: %v", source, n, err)
		}
	})
}
