package desktop

import (
	"os"
	"path/filepath"

	"plexus/gateway"
)

// welcome leads the owner through the first run: notices, the login item, something
// to share, and then an agent for it.
func (a *App) welcome(g *gateway.Gateway) {
	go func() { // the system's prompt is easily left unanswered
		a.system.AskToNotify(a.ctx)
		a.lookAround()
	}()
	dir, _, _ := a.system.Home() // the gateway is running there
	marker, err := os.OpenFile(filepath.Join(dir, "welcomed"), os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil || marker.Close() != nil {
		return
	}
	agreed := func(title, text, yes string) bool {
		chosen, err := a.system.Ask(a.ctx, title, text, yes, "Not Now")
		return chosen && err == nil // the menu has each of these too
	}
	if !a.system.OpensAtLogin() && agreed("Open Plexus at login?",
		"Plexus lives in the menu bar. Agents can reach what you share only while it is open.", "Open at Login") {
		a.Do(Action{Verb: SetLogin, Arg: "true"})
	}
	if len(g.Manager.Sources().Sources) == 0 && agreed("Share a first folder?",
		"Pick a folder of notes, and then connect an agent to it. It can read there, and each change waits for you.", "Pick a Folder…") {
		a.Do(Action{Verb: ShareFolder})
	}
}
