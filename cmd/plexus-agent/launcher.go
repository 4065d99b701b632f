package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"plexus/gateway/client"
	"plexus/gateway/wire"
)

const (
	engineName = "plexus-agent"
	// patience is under the two minutes after which agents' shells give up.
	patience = 90 * time.Second
)

// launcher is one run of the program.
type launcher struct {
	name  string
	began time.Time
	options
}

func (l *launcher) run(ctx context.Context, args []string) (err error) {
	if l.options, err = parseOptions(args); err != nil {
		return err
	}
	if l.version {
		return show(engineName + " " + wire.Version + "\n")
	}
	if len(l.words) == 0 && !l.help {
		return usagef("Name a command.\n\n%s", strings.TrimSpace(l.usage()))
	}
	if len(l.words) == 0 {
		return show(l.usage())
	}
	command, rest := l.words[0].text, l.words[1:]
	switch {
	case command == "help", l.help && slices.Contains(ownCommands, command):
		return show(l.usage())
	case command == "enroll" && len(rest) == 1:
		return l.enroll(ctx, strings.TrimSpace(rest[0].text))
	case command == "enroll":
		return usagef("Give the owner's one-time code: %s enroll CODE", l.name)
	case command == "list" && len(rest) > 0:
		return usagef("list takes no arguments. To list a folder, call a capability that %q shows.", l.name+" list")
	case command == "mcp":
		return l.mcp(ctx, rest)
	case command == "integration":
		return l.integration(ctx, rest)
	}
	agent, err := l.connect()
	if err != nil {
		return err
	}
	texts := make([]string, len(rest))
	for i, w := range rest {
		texts[i] = w.text
	}
	switch command {
	case "list":
		entries, err := agent.Handshake(ctx)
		if err != nil {
			return err
		}
		return l.showList(entries)
	case "result", "cancel":
		return l.result(ctx, agent, command, texts)
	case "bundle":
		return l.bundle(ctx, agent, texts)
	case "extension":
		return l.extension(ctx, agent, texts)
	default:
		return l.use(ctx, agent, command, rest)
	}
}

// ownCommands have no dot, so no capability can have their names.
var ownCommands = []string{"enroll", "list", "result", "cancel", "bundle", "extension", "mcp", "integration"}

// patience returns how much longer this run of the program may wait.
func (l *launcher) patience() time.Duration {
	if l.noWait {
		return 0
	}
	return patience - time.Since(l.began)
}

func announceWait(pendingID string) {
	fmt.Fprintf(os.Stderr, "Waiting for the owner to approve %s. They can see it with: plexus pending\n", pendingID)
}

// agentID returns the agent that the user named, or "". A launcher's own name
// outranks the environment, which may have been set for another agent.
func (l *launcher) agentID() string {
	if own, ok := strings.CutPrefix(l.name, "plexus-"); l.agent != "" || (ok && l.name != engineName) {
		return cmp.Or(l.agent, own)
	}
	return os.Getenv("PLEXUS_AGENT_ID")
}

func (l *launcher) gateway(stored wire.BaseURL) (wire.BaseURL, error) {
	base, err := client.ParseURL(cmp.Or(l.url, os.Getenv("PLEXUS_GATEWAY"), string(stored), string(client.DefaultURL)))
	if err != nil {
		return "", usagef("%v.", err)
	}
	return base, nil
}

// openWallet comes before a code is spent.
func openWallet() (client.Wallet, error) {
	wallet, err := client.FindWallet()
	if err == nil {
		err = wallet.Create()
	}
	if err == nil {
		err = unix.Access(string(wallet), unix.W_OK)
	}
	if err != nil {
		return "", fmt.Errorf("there is no place to keep the credential: %w", err)
	}
	return wallet, nil
}

func keep(wallet client.Wallet, credential client.Credential) error {
	if err := wallet.Save(credential); err != nil {
		return fmt.Errorf("the credential could not be kept, so ask the owner for a new code: %w", err)
	}
	return nil
}

func (l *launcher) enroll(ctx context.Context, code string) error {
	wallet, err := openWallet()
	if err != nil {
		return err
	}
	named := l.agentID()
	earlier, _ := wallet.Load(named) // only for its address, if there is one
	base, err := l.gateway(earlier.URL)
	if err != nil {
		return err
	}
	credential, err := client.Enroll(ctx, base, code)
	if err != nil {
		return err
	}
	if err := keep(wallet, credential); err != nil {
		return err
	}
	next := l.name
	if named != credential.AgentID {
		next += " --agent " + credential.AgentID
	}
	if l.json {
		return showJSON(struct {
			OK      bool   `json:"ok"`
			AgentID string `json:"agentId"`
		}{true, credential.AgentID})
	}
	return show(fmt.Sprintf("Enrolled as %s. See what you can do: %s list\n", credential.AgentID, next))
}

func (l *launcher) connect() (*client.Agent, error) {
	credential, err := l.credential()
	if err == nil {
		credential.URL, err = l.gateway(credential.URL)
	}
	return &client.Agent{Credential: credential, Name: engineName}, err
}

func (l *launcher) credential() (client.Credential, error) {
	id := l.agentID()
	wallet, err := client.FindWallet()
	if pat := strings.TrimSpace(os.Getenv("PLEXUS_PAT")); pat != "" {
		stored, _ := wallet.Load(id) // only for its address, if there is one
		return client.Credential{URL: stored.URL, PAT: pat}, nil
	}
	if err != nil {
		return client.Credential{}, err
	}
	if id == "" {
		// It never picks one: that could be another agent's identity.
		enrolled, err := wallet.Agents()
		if err != nil || len(enrolled) == 0 {
			return client.Credential{}, cmp.Or(err, l.notEnrolled("No agent is enrolled here."))
		}
		return client.Credential{}, usagef("Say which agent you are, with --agent or PLEXUS_AGENT_ID.")
	}
	credential, err := wallet.Load(id)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return credential, l.notEnrolled(id + " is not enrolled here.")
	case err != nil && !wire.HasCode(err, wire.InvalidRequest):
		return credential, l.notEnrolled(err.Error() + ".")
	}
	return credential, err
}

func (l *launcher) notEnrolled(why string) error {
	return &exitError{exitNotEnrolled, fmt.Sprintf("%s Ask the owner for a code, then run: %s enroll CODE", why, l.name)}
}

// use calls a capability, or shows its help, or shows a skill.
func (l *launcher) use(ctx context.Context, agent *client.Agent, id string, args []word) error {
	entries, err := agent.Handshake(ctx, id)
	switch {
	case err != nil:
		return err
	case len(entries) == 0:
		return usagef("You have no capability %.100q. See yours with: %s list", id, l.name)
	}
	entry := entries[0]
	switch {
	case l.json && (l.help || entry.Kind == wire.KindSkill):
		return showJSON(entry)
	case entry.Kind == wire.KindSkill:
		return show(entry.Body.Markdown)
	case l.help:
		return show(l.helpOn(entry))
	}
	call := wire.InvokeRequest{ID: entry.ID, Purpose: l.purpose, Async: entry.LongRunning}
	if call.Input, err = l.inputFor(entry, args); err != nil {
		return err
	}
	reply, err := agent.Call(ctx, call, l.patience(), announceWait)
	if err != nil && reply.Error == nil {
		return err
	}
	return l.finish(ctx, agent, reply)
}

// refusalError keeps a refusal's whole reply for --json.
type refusalError struct{ reply wire.InvokeReply }

func (r *refusalError) Unwrap() error { return r.reply.Error }

func (r *refusalError) Error() string {
	if e := r.reply.Error; e.Code == wire.ApprovalRequired {
		return fmt.Sprintf("The request %s still waits for the owner, and nothing has run. Run the same command again to go on.", e.PendingID)
	}
	if r.reply.Error.Code == wire.TokenRevoked {
		return "The owner revoked this access, so the call was stopped. If you still need it, run the command again to ask."
	}
	if text, ok := textOf(r.reply.MCPResult); ok || r.reply.MCPResult != nil {
		return "The tool reported a failure:\n" + cmp.Or(text, string(r.reply.MCPResult))
	}
	return strings.TrimSpace(r.reply.Error.Message + "\n" + r.reply.Error.Detail.Stderr + r.reply.Error.Detail.Body)
}
