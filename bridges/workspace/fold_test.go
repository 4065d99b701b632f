package workspace

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"
)

func TestFoldIsWhatTheUnicodeTablesGive(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"@AZ[", "`az{", "Sixteen Bytes Up", "E", "J", "\r\n", "\n", "\x0c\x0e\x7f", "\u0301", "\u030c", "É", "ß", "İ", "\u212a", "世", "\u1112\u1161", "\xff",
	})
	texts := rapid.SliceOfN(pieces, 0, 12)
	for seed := range 3000 {
		text := strings.Join(texts.Example(seed), "")
		want := strings.ReplaceAll(norm.NFC.String(cases.Fold().String(norm.NFC.String(text))), "\r", "")
		require.Equal(t, want, string(fold(nil, []byte(text))), "%q", text)
	}
}
