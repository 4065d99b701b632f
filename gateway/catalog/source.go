package catalog

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"plexus/gateway/keyring"
	"plexus/gateway/plain"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

const (
	probeTimeout = 2 * time.Second
	// healthLifetime is how long a health is served before someone's look has it asked for again.
	healthLifetime = 15 * time.Second
)

// Source is a mounted source.
type Source struct {
	Config  wire.SourceConfig
	Impl    source.Source
	Entries []*Entry
	// Away are the entries of pins that the source does not list now.
	Away []*Entry
	// Suffixed are the names over MCP of those entries that found theirs taken. It is set
	// before the source joins a catalog.
	Suffixed []string
	// Broken is why it could not be opened.
	Broken error

	connector *source.Connector
	// pinned has the id of each pin.
	pinned map[string]bool
	// planning has a place for each write that is being worked out.
	planning chan struct{}
	health   atomic.Pointer[wire.Health]
	probing  atomic.Bool
	// freshUntil is in Unix milliseconds.
	freshUntil atomic.Int64
}

// Lister returns the source as one whose entries are pinned, or nil.
func (s *Source) Lister() source.Lister {
	lister, _ := s.Impl.(source.Lister)
	return lister
}

// Repinned returns the same open source with the entries of pins, or s itself for nil.
func (s *Source) Repinned(pins *Pins) *Source {
	if pins == nil || s.Lister() == nil {
		return s
	}
	next := &Source{Config: s.Config, Impl: s.Impl, connector: s.connector, planning: s.planning, pinned: map[string]bool{}}
	next.health.Store(s.health.Load())
	var entries []*Entry
	entries, next.Broken = entriesOf(next, s.Lister().Offer(pins.Definitions()))
	_, server, _ := strings.Cut(s.Config.ID, ":")
	for i, e := range entries {
		pin := pins.Accepted[i]
		if next.pinned[e.ID] = true; !e.IsSkill() {
			e.Origin = &wire.MCPOrigin{ServerID: server, ProtocolVersion: pins.ProtocolVersion, Primitive: pin.Primitive, Name: pin.Name, Raw: pin.Raw}
			e.view.MCP = e.Origin
		}
		if pin.Away {
			next.Away = append(next.Away, e)
		} else {
			next.Entries = append(next.Entries, e)
		}
	}
	for _, gone := range next.Away {
		for _, e := range next.Entries {
			e.view.Skills = slices.DeleteFunc(e.view.Skills, func(skill wire.SkillRef) bool { return skill.ID == gone.ID })
		}
	}
	return next
}

// Has reports whether id is that of one of the source's pins, away or not.
func (s *Source) Has(id string) bool { return s.pinned[id] }

// Pin returns a hash of what the source points at.
func (s *Source) Pin() string { return PinOf(s.Config) }

// PinOf returns a hash of what a configuration points at. A label is not in it.
func PinOf(config wire.SourceConfig) string {
	return keyring.Fingerprint(config.Kind + "\x00" + string(config.Route) + config.SecretRef)
}

// Covers reports whether a configured source is the one that was found: of its kind, with
// all that the found route says.
func Covers(configured, found wire.SourceConfig) bool {
	has := map[string]string{}
	for key, value := range wire.Members(configured.Route) {
		has[key] = value.String()
	}
	for key, value := range wire.Members(found.Route) {
		if has[key] != value.String() {
			return false
		}
	}
	return configured.Kind == found.Kind
}

// Release ends what the source's capabilities keep between calls.
func (s *Source) Release() {
	for _, e := range slices.Concat(s.Entries, s.Away) {
		if e.Capability.Release != nil {
			e.Capability.Release("")
		}
	}
}

// IDs lists the source's entries.
func (s *Source) IDs() []string {
	ids := make([]string, len(s.Entries))
	for i, e := range s.Entries {
		ids[i] = e.ID
	}
	return ids
}

// OnlySkills reports whether the source has nothing to call.
func (s *Source) OnlySkills() bool {
	return !slices.ContainsFunc(s.Entries, func(e *Entry) bool { return !e.IsSkill() })
}

var healthy = &wire.Health{Status: wire.HealthOK}

// Health returns the last known health, without waiting.
func (s *Source) Health() wire.Health {
	if h := s.health.Load(); h != nil {
		return *h
	}
	return wire.Health{Status: wire.HealthUnknown}
}

// Observe notes that the source's target was there (nil) or not, and reports
// whether that is news to someone who had heard of it before.
func (s *Source) Observe(err error) bool {
	health := healthy
	if err != nil {
		health = &wire.Health{Status: wire.HealthUnavailable, Detail: err.Error()}
	}
	if errors.Is(err, source.ErrDegraded) {
		health.Status, health.Detail = wire.HealthDegraded, plain.Sentence(health.Detail)
	}
	if s.health.Load() == health {
		return false
	}
	old := s.health.Swap(health)
	return (old == nil && err != nil) || (old != nil && old.Status != health.Status)
}

// Due reports, to one caller, that the health is old enough for a new probe.
func (s *Source) Due(now wire.Time) bool {
	until := s.freshUntil.Load()
	return now.Std().UnixMilli() >= until && s.freshUntil.CompareAndSwap(until, now.Add(healthLifetime).Std().UnixMilli())
}

// Probe asks the source how it is, and reports as [Source.Observe] does. It
// returns in time even if the source hangs, and never has two probes under way.
func (s *Source) Probe(ctx context.Context) bool {
	prober, ok := s.Impl.(source.Prober)
	switch {
	case s.Broken != nil:
		return false
	case !ok:
		return s.Observe(nil)
	case !s.probing.CompareAndSwap(false, true):
		return false
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeTimeout)
	defer cancel()
	done := make(chan error, 1)
	go func() {
		err := prober.Probe(ctx)
		s.probing.Store(false)
		done <- err
	}()
	select {
	case err := <-done:
		return s.Observe(err)
	case <-ctx.Done():
		return s.Observe(source.Unavailable("It did not answer within %s.", wire.Span(probeTimeout)))
	}
}

// maxPlans bounds memory: a plan may hold several copies of a large file.
const maxPlans = 3

// BeginPlan waits for a turn to work out a write, and returns what ends the turn.
func (s *Source) BeginPlan(ctx context.Context) (end func(), err error) {
	select {
	case s.planning <- struct{}{}:
		return func() { <-s.planning }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Permit makes a source that the owner is adding ready for use.
func (s *Source) Permit(ctx context.Context) error {
	if s.Broken != nil {
		return s.Broken
	}
	if permitter, ok := s.Impl.(source.Permitter); ok {
		if err := permitter.Permit(ctx); err != nil {
			return err
		}
	}
	s.Probe(ctx)
	return nil
}

// Close releases what the source holds.
func (s *Source) Close() error {
	s.Release()
	if closer, ok := s.Impl.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
