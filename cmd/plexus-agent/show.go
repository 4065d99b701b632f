package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/term"

	"plexus/gateway/wire"
)

const usageText = `Use the owner's files and apps through Plexus.

  NAME list                   what you can use
  NAME SKILL                  read a skill: how to use a source well
  NAME CAPABILITY --help      what a capability takes
  NAME CAPABILITY [ARG...]    call it
  NAME enroll CODE            redeem the owner's one-time code

  NAME result ID              wait for a long run, or save a large result
  NAME cancel ID              stop a long run
  NAME bundle [ID]            your task bundles, or the context of one
  NAME bundle ask TASK CAPABILITY...
                              ask for all that a task needs on one card
  NAME extension guide        how to turn a program into a capability
  NAME extension check FILE | add FILE | remove SOURCE
  NAME mcp                    be an MCP server on standard input and output
  NAME integration install [claude-code|codex|other] | remove
                              install or refresh your plugin; remove it

An ARG is a value, in the order that --help shows, or key=value. After --, every
ARG is a value. A call that needs approval waits up to 90 seconds for the owner.
Run it again, and it joins the same request.

  --input JSON|@FILE|-   the input as a JSON object; ARGs add to it
  --purpose TEXT         tell the owner why
  --no-wait              do not wait for the owner
  --save FILE            put the result in a new file; a large one goes to a file anyway
  --json                 print the whole reply, refusals too
  --url URL              the gateway (PLEXUS_GATEWAY)
  --agent ID             the agent to act as (PLEXUS_AGENT_ID, or PLEXUS_PAT)

Exit: 0 done, 1 failed, 2 not enrolled, 64 usage, 69 unreachable,
75 still waiting or running, 77 denied.
`

func (l *launcher) usage() string { return strings.ReplaceAll(usageText, "NAME", l.name) }

func show(text string) error {
	_, err := os.Stdout.WriteString(text)
	return err
}

// showJSON indents only for a person: to an agent, spaces are tokens.
func showJSON(v any) error {
	data, err := json.Marshal(v)
	if err == nil && term.IsTerminal(int(os.Stdout.Fd())) {
		err = (*jsontext.Value)(&data).Indent(jsontext.WithIndent("  "))
	}
	if err == nil {
		_, err = os.Stdout.Write(append(data, '\n'))
	}
	return err
}

// answer prints the gateway's reply for --json, and otherwise text. If there is no reply,
// it returns the error.
func (l *launcher) answer(reply any, err error, text string) error {
	switch {
	case err != nil:
		return err
	case l.json:
		return showJSON(reply)
	default:
		return show(text)
	}
}

func (l *launcher) showResult(reply wire.InvokeReply) error {
	var text string
	if l.json {
		return showJSON(reply)
	}
	switch output := outputOf(reply); {
	case output.Kind() == '"' && json.Unmarshal(output, &text) == nil:
		return show(text)
	default:
		return showJSON(output)
	}
}

// report tells of a failure on standard error, and with --json on standard output too.
func (l *launcher) report(err error) {
	fmt.Fprintf(os.Stderr, "%s: %v\n", l.name, err)
	if !l.json {
		return
	}
	reply := wire.InvokeReply{Error: &wire.Error{Code: wire.InternalError, Message: err.Error()}}
	if refused, ok := errors.AsType[*refusalError](err); ok {
		reply = refused.reply
	} else if refusal, ok := errors.AsType[*wire.Error](err); ok {
		reply.Error = refusal
	} else if code, ok := ownCodes[exitCode(err)]; ok {
		reply.Error.Code = code
	}
	_ = showJSON(reply) // the exit code says it all the same
}

// ownCodes puts the launcher's own failures in the gateway's terms.
var ownCodes = map[int]wire.Code{
	exitNotEnrolled: wire.SessionExpired, exitUsage: wire.SchemaValidation, exitUnreachable: wire.SourceUnavailable,
}

func (l *launcher) showList(entries []wire.Entry) error {
	if l.json {
		return showJSON(wire.Entries{Entries: entries})
	}
	if len(entries) == 0 {
		return show("The owner has given you no capability yet.\n")
	}
	var text strings.Builder
	for _, group := range []struct {
		title           string
		skill, standing bool
	}{
		{"Callable now", false, true},
		{"Needs the owner's approval", false, false},
		{"Skills to read", true, false},
	} {
		var rows []string
		for _, e := range entries {
			if (e.Kind == wire.KindSkill) == group.skill && e.Standing == group.standing {
				rows = append(rows, synopsis(e.ID, fieldsOf(e.IO.Input))+"\t"+e.Label+away(e))
			}
		}
		if len(rows) > 0 {
			text.WriteString(group.title + ":\n" + columns(rows) + "\n")
		}
	}
	return show(text.String() + "For more on one: " + l.name + " CAPABILITY --help\n")
}

func away(e wire.Entry) string {
	if e.Health.Status == wire.HealthUnavailable {
		return " (unavailable)"
	}
	return ""
}

func synopsis(id string, fields []field) string {
	words := []string{id}
	for _, f := range fields {
		if f.required {
			words = append(words, "<"+f.name+">")
		} else {
			words = append(words, "["+f.name+"]")
		}
	}
	return strings.Join(words, " ")
}

func (l *launcher) helpOn(e wire.Entry) string {
	fields := fieldsOf(e.IO.Input)
	parts := []string{"Usage: " + l.name + " " + synopsis(e.ID, fields) + "\n", e.Describe + "\n"}
	var rows []string
	for _, f := range fields {
		rows = append(rows, f.name+"\t"+f.typeName()+"\t"+f.description)
	}
	if len(rows) > 0 {
		parts = append(parts, columns(rows))
	}
	if len(e.Members) > 0 {
		parts = append(parts, "It runs "+wire.InOrder(e.Members)+".\n")
	}
	if !e.Standing {
		parts = append(parts, "A call waits for the owner's approval. Say why with --purpose.\n")
	}
	for _, skill := range e.Skills {
		parts = append(parts, "See also: "+l.name+" "+skill.ID+"\n")
	}
	return strings.Join(parts, "\n")
}

func columns(rows []string) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(w, "  "+row)
	}
	_ = w.Flush() // a strings.Builder cannot fail
	return text.String()
}
