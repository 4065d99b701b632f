package audit

import (
	"reflect"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"plexus/gateway/wire"
)

// fill sets about half of the fields, found by reflection so that a field that is
// added to the record and not to appendRecord fails here.
func fill(t *rapid.T, v reflect.Value) {
	switch {
	case v.Type() == reflect.TypeFor[wire.Time]():
		v.Set(reflect.ValueOf(wire.At(time.UnixMilli(rapid.Int64Range(0, 4e12).Draw(t, "time")))))
	case rapid.Bool().Draw(t, "empty"):
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			fill(t, field)
		}
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(t, v.Index(0))
	case v.Kind() == reflect.String:
		v.SetString(rapid.String().Draw(t, "text"))
	default:
		v.SetInt(rapid.Int64().Draw(t, "number"))
	}
}

func TestAppendRecordWritesWhatMarshalWould(t *testing.T) {
	records := rapid.Custom(func(t *rapid.T) (r wire.Record) {
		fill(t, reflect.ValueOf(&r).Elem())
		return r
	})
	for seed := range 500 {
		r := records.Example(seed)
		want, err := json.Marshal(r)
		require.NoError(t, err)
		require.Equal(t, string(want), string(appendRecord(nil, &r)))
	}
}
