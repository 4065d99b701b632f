package eventkit

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"plexus/gateway/platform"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

// patience is how long Apple's store may take. A card's preview allows a little more.
const patience = 8 * time.Second

// saving bounds a write, which cannot be taken back once it has begun: past this, the
// gateway answers that its outcome is unknown.
func saving(c source.Capability) source.Capability {
	c.Timeout = 30 * time.Second
	return c
}

// keeper stands between a source and its store. Every use goes through [consult],
// because a store that may not be read answers with empty lists.
type keeper struct {
	store platform.Store
	// app is the name in System Settings, and noun is what it calls a list.
	app, noun string
	// stuck counts the calls that have outlasted their patience.
	stuck atomic.Int32
}

func (k *keeper) checkAccess() error {
	access, err := k.store.Access()
	fix := "The owner can give Plexus full access in System Settings > Privacy & Security > " + k.app + "."
	switch {
	case err != nil || access == platform.FullAccess:
		return err
	case access == platform.NotAsked:
		return source.Unavailable("macOS has not been asked for %s. The owner can choose it under Share in the Plexus menu.", k.app)
	case access == platform.Restricted:
		return source.Unavailable("A profile or Screen Time keeps Plexus out of %s. Whoever manages this Mac can lift that.", k.app)
	case access == platform.WriteOnly:
		return source.Unavailable("Plexus may add to %s, but not read. %s", k.app, fix)
	default:
		return source.Unavailable("Plexus may not use %s. %s", k.app, fix)
	}
}

// Permit implements [source.Permitter].
func (k *keeper) Permit(ctx context.Context) error {
	if access, err := k.store.Access(); err == nil && (access == platform.NotAsked || access == platform.WriteOnly) {
		if err := k.store.RequestAccess(ctx); err != nil {
			return err
		}
	}
	return k.checkAccess()
}

// Probe implements [source.Prober].
func (k *keeper) Probe(ctx context.Context) error {
	_, err := consult(ctx, k, func(*survey) (struct{}, error) { return struct{}{}, nil })
	return err
}

// Locate implements [source.Locator].
func (k *keeper) Locate(ctx context.Context, typed string) (string, error) {
	if typed == "" {
		return "", nil
	}
	return consult(ctx, k, func(s *survey) (string, error) {
		list, err := s.find(typed)
		return list.name, err
	})
}

// consult runs work that only reads, with the store's lists and the owner's zone as
// they are now. It returns in time even if the store hangs.
func consult[Out any](ctx context.Context, k *keeper, work func(*survey) (Out, error)) (Out, error) {
	var none Out
	hung := source.Unavailable("%s is not answering. The owner can open that app, or log out and in again.", k.app)
	if k.stuck.Load() > 0 {
		return none, hung
	}
	type result struct {
		out Out
		err error
	}
	done := make(chan result, 1)
	go func() {
		var r result
		var s *survey
		if s, r.err = k.survey(); r.err == nil {
			r.out, r.err = work(s)
		}
		done <- r
	}()
	select {
	case r := <-done:
		return r.out, r.err
	case <-ctx.Done():
		return none, ctx.Err()
	case <-time.After(patience):
		k.stuck.Add(1)
		go func() {
			<-done
			k.stuck.Add(-1)
		}()
		return none, hung
	}
}

// survey is a store's lists at one moment.
type survey struct {
	noun  string
	zone  *time.Location
	lists []list
	byID  map[string]list
}

// list is a calendar or a list of reminders, under a name that no other has.
type list struct {
	platform.List
	name string
}

func (k *keeper) survey() (*survey, error) {
	if err := k.checkAccess(); err != nil {
		return nil, err
	}
	zoneName, err := k.store.Zone()
	if err != nil {
		return nil, err
	}
	s := &survey{noun: k.noun, byID: map[string]list{}}
	if s.zone, err = time.LoadLocation(zoneName); err != nil {
		return nil, source.Unavailable("The Mac's time zone, %q, is not known. The owner can pick a city in System Settings.", zoneName)
	}
	stored, err := k.store.Lists()
	if err == nil && len(stored) == 0 {
		return nil, source.Unavailable("macOS shows Plexus no %s at all. If there is one, the owner can quit Plexus and open it again.", k.noun)
	}
	slices.SortFunc(stored, func(a, b platform.List) int { return strings.Compare(a.Title+"\x00"+a.ID, b.Title+"\x00"+b.ID) })
	titles, names := map[string]int{}, map[string]int{}
	for _, l := range stored {
		titles[l.Title]++
	}
	for _, l := range stored {
		name := l.Title
		if titles[name] > 1 {
			name += " (" + l.Account + ")"
		}
		if names[name]++; names[name] > 1 {
			name += fmt.Sprint(" ", names[name])
		}
		s.lists, s.byID[l.ID] = append(s.lists, list{l, name}), list{l, name}
	}
	return s, err
}

func loosely(name string) string {
	return norm.NFC.String(cases.Fold().String(strings.TrimSpace(name)))
}

// find returns the list of that name or id, or else the only one that is spelt nearly so.
func (s *survey) find(typed string) (list, error) {
	var alike []list
	for _, l := range s.lists {
		if l.name == typed || l.ID == typed {
			return l, nil
		}
		if loosely(l.name) == loosely(typed) || loosely(l.Title) == loosely(typed) {
			alike = append(alike, l)
		}
	}
	switch len(alike) {
	case 0:
		return list{}, source.Fail(wire.ReasonNotFound, "There is no %s %.100q. List them to find the right name.", s.noun, typed)
	case 1:
		return alike[0], nil
	default:
		return list{}, source.Fail(wire.ReasonConflict, "%.100q could be %q or %q. Give one of those names.", typed, alike[0].name, alike[1].name)
	}
}

// filter returns the id of the list that a read names, or "" for all.
func (s *survey) filter(ctx context.Context, typed string) (string, error) {
	if typed == "" {
		return "", nil
	}
	l, err := s.find(typed)
	if err != nil {
		return "", err
	}
	return l.ID, source.Reach(ctx, l.name)
}

// destination returns the list that a new item goes to.
func (s *survey) destination(typed string) (list, error) {
	i := slices.IndexFunc(s.lists, func(l list) bool { return l.Default })
	switch {
	case typed == "" && i < 0:
		return list{}, source.Fail(wire.ReasonNotFound, "The owner has no default %s, so name one.", s.noun)
	case typed == "":
		typed = s.lists[i].ID
	}
	l, err := s.find(typed)
	if err != nil {
		return l, err
	}
	return l, s.checkWritable(l)
}

func (s *survey) checkWritable(l list) error {
	if !l.Writable {
		return source.Fail(wire.ReasonForbidden, "The %s %q is read-only.", s.noun, l.name)
	}
	return nil
}
