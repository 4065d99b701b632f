//go:build docs

package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// TestTheProtocolWalkThrough runs the page's shell blocks in order, and holds them
// to the output that its comments show. A "…" there stands for any text.
func TestTheProtocolWalkThrough(t *testing.T) {
	page, err := os.ReadFile("../../docs/protocol.md")
	require.NoError(t, err)
	var script, want string
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		script += block[1]
	}
	for _, shown := range regexp.MustCompile(`(?m)^#> (.*)$`).FindAllStringSubmatch(script, -1) {
		want += strings.ReplaceAll(regexp.QuoteMeta(shown[1]), "…", ".*") + "\n"
	}
	require.NotEmpty(t, want)

	m := newMachine(t)
	m.start()
	shell := exec.CommandContext(t.Context(), "sh", "-eu", "-c", script)
	shell.Env, shell.Dir = m.env, m.home.Dir
	out, err := shell.CombinedOutput()
	require.NoError(t, err, "%s", out)
	require.Regexp(t, "^"+want+"$", string(out))
}
