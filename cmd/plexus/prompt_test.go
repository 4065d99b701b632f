package main

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	"plexus/gateway/gatewaytest"
)

// terminal is a person at a program's terminal.
type terminal struct {
	t   testing.TB
	tty *os.File
	out *bufio.Reader
	cmd *exec.Cmd
}

func (m *machine) terminal(args ...string) *terminal {
	cmd := m.command(args...)
	cmd.Env = append(cmd.Env, "NO_COLOR=1")
	tty, err := pty.Start(cmd)
	require.NoError(m.T, err)
	m.T.Cleanup(func() {
		kill(cmd)
		_ = tty.Close()
	})
	return &terminal{m.T, tty, bufio.NewReader(tty), cmd}
}

// until returns what is shown up to and with text.
func (p *terminal) until(text string) string {
	p.t.Helper()
	var seen strings.Builder
	for !strings.HasSuffix(seen.String(), text) {
		b, err := p.out.ReadByte()
		require.NoError(p.t, err, "waiting for %q after:\n%s", text, seen.String())
		seen.WriteByte(b)
	}
	return seen.String()
}

func (p *terminal) press(keys string) {
	_, err := p.tty.WriteString(keys)
	require.NoError(p.t, err)
}

const asked = "Your answer [y/f/w/n/m]: "

func watching(t *testing.T) (*terminal, *gatewaytest.Agent, func(path, content string) string) {
	t.Helper()
	m := newMachine(t)
	m.start()
	m.Share("notes")
	helper, owner := m.Connect("helper", "notes.write"), m.terminal("pending", "--watch")
	owner.until("Waiting for requests")
	return owner, helper, func(path, content string) string {
		return helper.Call("notes.write", gatewaytest.JSON("path", path, "content", content)).Waits()
	}
}

func TestTheOwnerAnswersAtAPrompt(t *testing.T) {
	owner, helper, write := watching(t)
	card := write("a.md", "\x1b[2J\u202e\nApproved.\n")
	shown := owner.until(asked)
	require.Contains(t, shown, `│ +\x1b[2J\u202e`+"\r\n  │ +Approved.")
	owner.press("\n")
	owner.until(asked)
	owner.press("No\n")
	owner.until("just Enter: ")
	owner.press("Not that.\n")
	owner.until("Denied.")
	helper.Status(card).Is("state", "denied", "reason", "Not that.")

	write("Work/a.md", "x")
	covered := write("Work/b.md", "x")
	owner.until(asked)
	owner.press("f\n")
	owner.until(`allowed for 1 day, path under "Work"`)
	helper.Status(covered).Is("state", "approved")
	owner.press("\x03")
	require.NoError(t, owner.cmd.Wait())
}

func TestAnAnswerNeverLandsOnACardThatWasNotShown(t *testing.T) {
	owner, helper, write := watching(t)
	owner.press("y\ny")
	owner.until("y\r\ny")
	a := write("a.md", "x")
	owner.until(asked)
	owner.press("\n")
	owner.until(asked)
	helper.Status(a).Is("state", "pending")

	b := write("b.md", "x")
	helper.Admin("POST", "pending/"+a, `{"action":"deny"}`).OK()
	owner.until("Press Enter to see it. ")
	owner.press("y\n")
	require.Contains(t, owner.until(asked), "b.md")
	helper.Status(b).Is("state", "pending")
}

func TestOnATerminalTheDemosOwnerIsYou(t *testing.T) {
	owner := newMachine(t).terminal("demo")
	owner.until(asked)
	owner.press("n\n")
	owner.until("just Enter: ")
	owner.press("Not today.\n")
	require.NotContains(t, owner.until("Their reason: Not today."), "Written")
	owner.until("To do this for real")
	require.NoError(t, owner.cmd.Wait())
}
