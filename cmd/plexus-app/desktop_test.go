//go:build desktop && linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"plexus/gateway/gatewaytest"
	"plexus/gateway/wire"
)

const writeA = `{"path":"Work/a.md","content":"new\n"}`

// One app serves all steps, as the bus has room for one.
func TestTheAppOnARealDesktop(t *testing.T) {
	d := newDesktop(t)
	app := d.start("plexus-app", "serve", "--port", "1") // arguments change nothing
	d.findTray()
	d.eventually("a start", func() bool { return d.item("0 agents") != nil })
	owner := &gatewaytest.Server{
		T: t, URL: wire.BaseURL(strings.TrimSpace(d.home.Read(".plexus/address"))),
		Key: strings.TrimSpace(d.home.Read(".config/plexus/secrets/connection-key")),
	}
	require.NoFileExists(t, d.home.Path(".plexus/connection-key"))
	d.home.Write("Notes/Work/a.md", "old\n")

	t.Log("a widening command waits for the owner")
	connect := d.start("plexus", "connect", "helper", "--folder", "Notes")
	d.awaitNotice("A command wants to connect the agent helper")
	owner.Approve(owner.Admin("GET", "pending", "").Get("pending.0.pendingId")).OK()
	require.NoError(t, connect.Wait())
	launcher := d.home.Path(".local/bin/plexus-helper")

	t.Log("Allow Once lets a write through")
	write := d.start(launcher, "workspace.write", "--input", writeA)
	d.awaitNotice("helper wants to replace “Work/a.md” in Notes (+1 −1 lines)")
	d.screenshot()
	d.press("Allow Once")
	require.NoError(t, write.Wait())
	require.Equal(t, "new\n", d.home.Read("Notes/Work/a.md"))

	t.Log("Deny reaches the agent, and its text stays text")
	write = d.start(launcher, "workspace.write", "<b>&.md", "x")
	d.awaitNotice("“&lt;b&gt;&amp;.md”")
	d.press("Deny")
	require.EqualError(t, write.Wait(), "exit status 77")

	t.Log("neither a forged click nor an item that goes away allows anything")
	agent := owner.Connect("other", "workspace.write", "workspace.search")
	first := agent.Call("workspace.write", `{"path":"first.md","content":""}`).Waits()
	d.awaitNotice("first.md")
	second := agent.Call("workspace.write", `{"path":"my_second.md","content":""}`).Waits()
	d.awaitNotice("my_second.md")
	d.forgeClicks("once")
	var gone *item
	d.eventually("the card in the menu", func() bool { gone = d.item("first.md", "Allow Once"); return gone != nil })
	owner.Admin("POST", "pending/"+first, `{"action":"deny"}`).OK()
	d.eventually("the card gone", func() bool { return d.item("first.md") == nil && d.shownNotices() == "1" })
	d.click(gone)
	agent.Status(second).Is("state", "pending")
	d.eventually("Allow Once from the menu", func() bool {
		d.click(d.item("my__second.md", "Allow Once"))
		return agent.Status(second).Get("state") == "approved"
	})

	t.Log("Revoke All in the tray stops a running call")
	d.home.Write("Notes/large/0", strings.Repeat("é, and more text\n", 1<<20))
	for i := range 3000 {
		require.NoError(t, os.Link(d.home.Path("Notes/large/0"), d.home.Path(fmt.Sprint("Notes/large/", i+1))))
	}
	search := d.start(launcher, "workspace.search", "quagga")
	d.eventually("the call", func() bool { return owner.Admin("GET", "status", "").Get("running") == "1" })
	d.click(d.item("Revoke All"))
	require.EqualError(t, search.Wait(), "exit status 1")
	owner.Admin("GET", "audit?capabilityId=workspace.search&type=invoke", "").Is("events.0.outcome", "cancelled")

	t.Log("a second launch points to the first")
	require.NoError(t, d.start("plexus-app").Wait())
	d.awaitNotice("Open its console?")

	t.Log("Open at Login, the doctor, and Quit")
	d.click(d.item("Open at Login"))
	d.eventually("the login item", func() bool {
		_, err := os.Stat(d.home.Path(".config/autostart/plexus.desktop"))
		return err == nil
	})
	owner.Admin("GET", "doctor", "").Is(`checks.#(name=="Notifications").ok`, "true", `checks.#(name=="Tray").ok`, "true")
	d.click(d.item("Quit"))
	require.NoError(t, app.Wait())
	require.EqualError(t, d.start("plexus", "serve").Wait(), "exit status 1")
}

// start runs a program as the desktop's user. A bare name is one that make has built.
func (d *session) start(program string, args ...string) *exec.Cmd {
	d.t.Helper()
	if strings.HasPrefix(program, "plexus") {
		built, err := filepath.Abs("../../bin/" + program)
		require.NoError(d.t, err)
		program = built
	}
	cmd := exec.CommandContext(d.t.Context(), program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = d.home.Dir, d.t.Output(), d.t.Output()
	// With no PATH, the app finds no zenity, and so opens no dialog.
	cmd.Env = []string{"HOME=" + d.home.Dir, "PLEXUS_PORT=0"}
	for _, name := range []string{"DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "XAUTHORITY"} {
		cmd.Env = append(cmd.Env, name+"="+os.Getenv(name))
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	require.NoError(d.t, cmd.Start())
	d.t.Cleanup(func() { _ = cmd.Wait() }) // the test's context has ended it
	return cmd
}
