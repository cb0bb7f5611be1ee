package safetensors

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"
)

func file(header string, data ...byte) []byte {
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), []byte(header), data)
}

func parse(data []byte) (*File, error) { return Parse(bytes.NewReader(data), int64(len(data))) }

func TestWhatIsWrittenIsRead(t *testing.T) {
	var out bytes.Buffer
	err := WriteHeader(&out, map[string]string{"key": "value"}, []Declaration{
		{"single", F32, []int{2}}, {"half", F16, []int{1, 2}}, {"brain", BF16, []int{2}}, {"bytes", I8, []int{3}},
	})
	if err != nil {
		t.Fatal(err)
	}
	// Each float tensor holds 1 and −2.5.
	out.Write([]byte{0, 0, 0x80, 0x3f, 0, 0, 0x20, 0xc0, 0, 0x3c, 0, 0xc1, 0x80, 0x3f, 0x20, 0xc0, 1, 0xff, 0x80})

	f, err := parse(out.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	if f.Metadata["key"] != "value" {
		t.Errorf("got the metadata %v", f.Metadata)
	}
	for _, name := range []string{"single", "half", "brain"} {
		got := make([]float32, 2)
		if err := f.Tensors[name].ReadFloats(got, 0); err != nil || !slices.Equal(got, []float32{1, -2.5}) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
		if err := f.Tensors[name].ReadFloats(got[:1], 1); err != nil || got[0] != -2.5 {
			t.Errorf("%s, from its second element: got %v, %v", name, got[0], err)
		}
		if err := f.Tensors[name].ReadFloats(got, 1); err == nil {
			t.Errorf("%s: read past its end", name)
		}
	}
	if got, err := f.Tensors["bytes"].ReadInt8(); err != nil || !slices.Equal(got, []int8{1, -1, -128}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestEveryFloat16(t *testing.T) {
	for half := range 1 << 16 {
		exponent, fraction := half>>10&31, float64(half&1023)
		want := math.Ldexp(1024+fraction, exponent-25)
		switch {
		case exponent == 0:
			want = math.Ldexp(fraction, -24)
		case exponent == 31 && fraction == 0:
			want = math.Inf(1)
		case exponent == 31:
			want = math.NaN()
		}
		if half>>15 == 1 {
			want = -want
		}
		// Compare holds NaN equal to itself.
		if got := float64(fromFloat16(uint16(half))); cmp.Compare(got, want) != 0 {
			t.Fatalf("%#04x: got %g, want %g", half, got, want)
		}
	}
}

func TestABadFileIsRefused(t *testing.T) {
	for _, test := range []struct {
		data  []byte
		cause string
	}{
		{nil, "cut short"},
		{[]byte("version https://git-lfs.github.com/spec/v1"), "not a safetensors file"},
		{file(`{"a":1}`)[:10], "inside its header"},
		{file(`[]`), "damaged"},
		{file(`{"a":{"shape":"wide"}}`), `damaged at "a"`},
		{file(`{"a":{"dtype":"I8","shape":[2],"data_offsets":[0,2]}}`, 1), "cut short"},
		{file(`{"a":{"dtype":"I8","shape":[1],"data_offsets":[-1,0]}}`, 1), "out of order"},
		{file(`{"a":{"dtype":"I8","shape":[-1,-1],"data_offsets":[0,1]}}`, 1), "do not fit"},
		{file(`{"a":{"dtype":"F32","shape":[1],"data_offsets":[0,1]}}`, 1), "do not fit"},
		{file(`{"a":{"dtype":"I8","shape":[65536,65536,65536,65536],"data_offsets":[0,0]}}`), "do not fit"},
		{file(`{"a":{"dtype":"I8","shape":[1],"data_offsets":[0,1]},"b":{"dtype":"I8","shape":[1],"data_offsets":[0,1]}}`, 1), "overlaps"},
	} {
		if _, err := parse(test.data); err == nil || !strings.Contains(err.Error(), test.cause) {
			t.Errorf("%q: got the error %v, want one with %q", test.data, err, test.cause)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(file(`{"__metadata__":{"k":"v"},"a":{"dtype":"I8","shape":[1,2],"data_offsets":[0,2]},`+
		`"b":{"dtype":"I8","shape":[1],"data_offsets":[2,3]}}`, 1, 2, 3))
	f.Fuzz(func(t *testing.T, data []byte) {
		parsed, err := parse(data)
		if err != nil {
			return
		}
		total := 0
		for name, tensor := range parsed.Tensors {
			values, err := tensor.ReadInt8()
			if (err == nil) != (tensor.Type == I8) {
				t.Errorf("%q of type %q: %v", name, tensor.Type, err)
			}
			total += len(values)
		}
		if total > len(data) {
			t.Errorf("read %d bytes from a file of %d", total, len(data))
		}
	})
}
