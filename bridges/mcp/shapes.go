package mcp

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// suspicion is how often a kind of text is a secret, whatever its name.
type suspicion bool

const (
	// likely is for variables and headers, and doubtful for arguments and the parts of a URL.
	likely   suspicion = true
	doubtful suspicion = false
)

// pattern compiles on first use. No start of Plexus needs these.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

var (
	secretName = pattern(`(?i)token|secret|passw|passphrase|credential|authorization|cookie|signature|bearer|(api|access|private)_?key|` +
		`(^|[^a-z])(key|pat|pass|pwd|auth|sig|jwt)($|[^a-z])`)
	// aboutSecret ends a name that only speaks of one: TOKEN_FILE, AUTH_MODE.
	aboutSecret = pattern(`(?i)[_.-](file|path|dir|mode|type|method|name|header|scopes?|env|var|user|username|email|host|domain|limit|ttl|timeout)$|max[_-]?\w*tokens`)

	// These are settings under any name.
	filePath = pattern(`^(~|\.{1,2})?/[^+=]*$`)
	yesOrNo  = pattern(`^(?i)(true|false|none|enabled|disabled)$`)
	// everyday is a secret only if its name says so. To mask it wherever it occurs would ruin results.
	everyday = pattern(`^(-?[0-9.]{1,11}|[A-Za-z][a-z]{0,7}|[A-Z]{1,8})$`)
	// variable is one that the program itself expands.
	variable = pattern(`^\$\{\w+\}$`)

	knownKey = pattern(`^(sk-|[sr]k_(live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AKIA|AIza|eyJ)[\w./+=-]{16,}$`)
	uuid     = pattern(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	oneToken = pattern(`^[\w.+=%-]+$`)
	pieces   = pattern(`[A-Za-z0-9]+`)
	// wordLike is a word, words in camel case, a number, or something as short as "v4" or "utf8".
	wordLike = pattern(`^(.{1,6}|[0-9]{1,19}|[A-Z]{1,15}|[A-Z]?[a-z]{1,19}([A-Z][a-z]{2,})*[0-9]{0,4})$`)
)

func namesSecret(name string) bool {
	return secretName().MatchString(name) && !aboutSecret().MatchString(name)
}

func isSecret(name, text string, odds suspicion) bool {
	text = strings.TrimSpace(text)
	switch {
	case text == "", yesOrNo().MatchString(text), variable().MatchString(text):
		return false
	case everyday().MatchString(text):
		return namesSecret(name)
	case filePath().MatchString(text):
		// A key in base64 may start with a slash.
		first, _, _ := strings.Cut(text[1:], "/")
		return namesSecret(name) && hasOddPiece(first, 0)
	case namesSecret(name), knownKey().MatchString(text):
		return true
	case odds == likely:
		return hasOddPiece(text, 0)
	}
	return oneToken().MatchString(text) && isRandom(text)
}

func isRandom(text string) bool { return hasOddPiece(text, 20) }

// hasOddPiece reports a run of at least so many letters and digits that no one would say.
func hasOddPiece(text string, length int) bool {
	return slices.ContainsFunc(pieces().FindAllString(text, -1), func(piece string) bool {
		return len(piece) >= length && !wordLike().MatchString(piece)
	})
}
