package extension

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"plexus/gateway/catalog"
	"plexus/gateway/keyring"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

const (
	maxName     = 80
	maxAttached = 64
)

var reference = regexp.MustCompile(`"\$(ref|dynamicRef|recursiveRef)":`)

var nameShape = regexp.MustCompile(`^[A-Za-z0-9][\w-]*(\.[A-Za-z0-9][\w-]*)+$`)

// entry is one declaration, read.
type entry struct {
	source.Capability
	id   string
	at   jsontext.Pointer
	kind wire.EntryKind
	// declaredVerbs are Verbs before the gateway's own judgement.
	declaredVerbs []wire.Verb
	attach        attachments
	route         source.Route
	touch         wire.Touch
}

func (r *reading) readEntry(at jsontext.Pointer, raw jsontext.Value) *entry {
	var d declaration
	faults := wire.DecodeEach(raw, &d)
	if r.faults.Include(at, faults); raw.Kind() != '{' {
		r.faults.Add(at, "must be an object")
	}
	e := &entry{id: catalog.Prefix(r.ID) + d.Name, at: at, kind: d.Kind, Capability: source.Capability{
		Name: d.Name, Label: r.label(at+"/label", d.Label), Describe: d.Describe, Input: d.IO.Input, Output: d.IO.Output,
		LongRunning: d.LongRunning, Timeout: time.Duration(d.TimeoutMS) * time.Millisecond, AlwaysAsks: d.AlwaysAsks,
	}}
	for _, verb := range wire.Verbs {
		if slices.Contains(d.Grants, verb) {
			e.Verbs = append(e.Verbs, verb)
		}
	}
	e.declaredVerbs = e.Verbs
	r.checkCommon(e, d)
	r.faults.Include(at+"/route", wire.DecodeEach(wire.Filter(d.Route, isAttachment), &e.attach))
	route := wire.Filter(d.Route, func(key string) bool { return !isAttachment(key) })
	switch d.Kind {
	case wire.KindCapability:
		r.readCapability(e, d, route)
	case wire.KindSkill:
		r.readSkill(e, d)
		r.checkInside(e, d, route, skillTransport)
	case wire.KindWorkflow:
		r.readWorkflow(e, d)
		r.checkInside(e, d, route, workflowTransport)
	default:
		r.faults.Add(at+"/kind", `is missing: it is "capability", "skill" or "workflow"`)
	}
	// Keys are sorted, so that tidying a manifest costs no grant.
	sorted, _ := jsontext.AppendFormat(nil, raw, jsontext.ReorderRawObjects(true)) // a fault in it is reported above
	hint, secret := r.declared.Hint, e.touch.Secret
	e.Definition = keyring.Fingerprint(fmt.Sprintf("%s %q %d", sorted,
		[]string{e.Transport, hint.SocketName, secret.Name, string(secret.Attach), secret.As}, hint.DefaultPort))
	return e
}

func (r *reading) checkCommon(e *entry, d declaration) {
	switch {
	case !nameShape.MatchString(d.Name) || len(d.Name) > maxName:
		r.faults.Add(e.at+"/name", `must be a noun and a verb joined by a dot, such as "note.read", in at most %d letters, digits, - or _`, maxName)
	case r.byID[e.id] != nil:
		r.faults.Add(e.at+"/name", "%q is also the name of %s", d.Name, wire.Fault{At: r.byID[e.id].at}.Place())
	}
	if strings.TrimSpace(d.Describe) == "" {
		r.faults.Add(e.at+"/describe", "is missing: say what it does, and when an agent should use it")
	}
	if d.Grants == nil {
		r.faults.Add(e.at+"/grants", "is missing: list the verbs that it needs, of %q; a skill has []", wire.Verbs)
	}
	if d.TimeoutMS < 0 || d.TimeoutMS > catalog.LongCallTimeout.Milliseconds() {
		r.faults.Add(e.at+"/timeoutMs", "must lie between 1 and %d", catalog.LongCallTimeout.Milliseconds())
	}
	if kind := d.Route.Kind(); len(d.Route) > 0 && kind != '{' {
		r.faults.Add(e.at+"/route", "must be an object")
	}
	if d.Members != nil && d.Kind != wire.KindWorkflow && d.Kind != "" {
		r.faults.Add(e.at+"/members", "only a workflow has members")
	}
	if d.Body != (skillBody{}) && d.Kind != wire.KindSkill && d.Kind != "" {
		r.faults.Add(e.at+"/body", "only a skill has a body")
	}
}

// checkCallable checks what a capability and a workflow have alike, and returns the
// fields of the input.
func (r *reading) checkCallable(e *entry) []string {
	fields, faults := catalog.CheckSchema(e.Input)
	for at, schema := range map[jsontext.Pointer]jsontext.Value{"/io/input": e.Input, "/io/output": e.Output} {
		// With references, a few lines can make a check take for ever.
		if spelt, _ := jsontext.AppendFormat(nil, schema); r.stored.ByAgent && reference.Match(spelt) {
			r.faults.Add(e.at+at, `only the owner's manifest may use "$ref": write the schema out`)
		}
	}
	r.faults.Include(e.at+"/io/input", faults)
	var top struct {
		Type string `json:"type"`
	}
	if wire.Decode(e.Input, &top) == nil && top.Type != "" && top.Type != "object" {
		r.faults.Add(e.at+"/io/input/type", `must be "object": an input has named fields`)
	}
	_, faults = catalog.CheckSchema(e.Output)
	r.faults.Include(e.at+"/io/output", faults)
	if e.attach.To != nil {
		r.faults.Add(e.at+"/route/attachTo", "only a skill is attached to other entries")
	}
	return fields
}

func (r *reading) readCapability(e *entry, d declaration, route jsontext.Value) {
	declared := r.declared
	declared.Route, declared.Fields = route, r.checkCallable(e)
	declared.OnlyReads = slices.Equal(e.Verbs, []wire.Verb{wire.Read})
	if len(e.Verbs) == 0 {
		r.faults.Add(e.at+"/grants", "a capability needs at least one of %q", wire.Verbs)
	}
	if e.Transport = cmp.Or(d.Transport, r.top.Transport); d.Transport != "" {
		r.checkTransport(e.at+"/transport", d.Transport)
	}
	if e.Transport == skillTransport || e.Transport == workflowTransport {
		r.faults.Add(e.at+"/transport", "%q is only for entries of that kind", e.Transport)
	}
	i := slices.IndexFunc(r.Transports, func(t source.Transport) bool { return t.Name == e.Transport })
	if i < 0 {
		return
	}
	prepared, faults := r.Transports[i].Prepare(declared, r.Env)
	if r.faults.Include(e.at+"/route", faults); len(faults) > 0 {
		return
	}
	e.route, e.touch, e.Run = prepared, prepared.Touch(), prepared.Run
	if checker, ok := prepared.(source.Checker); ok {
		e.Check = checker.Check
	}
	if keeper, ok := prepared.(source.Keeper); ok {
		e.Release = func(string) { keeper.Release() } // all actors share it
	}
	if r.stored.ByAgent && !r.stored.VerbsAccepted && e.touch.StartsProcess() && !slices.Contains(e.Verbs, wire.Execute) {
		e.Verbs = append(slices.Clone(e.Verbs), wire.Execute)
	}
}

// checkInside checks an entry that the gateway serves by itself.
func (r *reading) checkInside(e *entry, d declaration, route jsontext.Value, transport string) {
	if e.Transport = transport; d.Transport != "" && d.Transport != transport {
		r.faults.Add(e.at+"/transport", "must be %q for a %[1]s", transport)
	}
	for key := range wire.Members(route) {
		r.faults.Add((e.at + "/route").AppendToken(key), "is not a key of a %s's route", transport)
	}
}

func (r *reading) readSkill(e *entry, d declaration) {
	if e.attach.To = slices.Compact(slices.Sorted(slices.Values(e.attach.To))); len(e.attach.To) > maxAttached {
		e.attach.To = nil
		r.faults.Add(e.at+"/route/attachTo", "is over the limit of %d entries", maxAttached)
	}
	e.Markdown, e.Explains = d.Body.Markdown, append([]string{}, e.attach.To...)
	switch {
	case d.Body.Ref != "":
		r.faults.Add(e.at+"/body/ref", `names a file, which the gateway does not read: give its text as "markdown", or install with "extension add"`)
	case strings.TrimSpace(d.Body.Markdown) == "":
		r.faults.Add(e.at+"/body", `a skill needs {"format": "markdown", "markdown": "..."}`)
	case d.Body.Format != "markdown":
		r.faults.Add(e.at+"/body/format", `must be "markdown"`)
	}
	if len(d.Grants) > 0 {
		r.faults.Add(e.at+"/grants", "must be [] for a skill, which is read and never called")
	}
	if len(d.IO.Input)+len(d.IO.Output) > 0 {
		r.faults.Add(e.at+"/io", "a skill has no input or output")
	}
	if e.attach.Skills != nil {
		r.faults.Add(e.at+"/route/attachSkills", "goes on the capability that the skill explains")
	}
}

func (r *reading) readWorkflow(e *entry, d declaration) {
	r.checkCallable(e)
	switch e.Members = d.Members; {
	case len(d.Members) == 0:
		r.faults.Add(e.at+"/members", `a workflow needs members, each {"id": "...", "verbs": [...]}`)
	case len(d.Members) > catalog.MaxSteps:
		e.Members = nil
		r.faults.Add(e.at+"/members", "%v", catalog.ErrTooLong)
	}
}
