package blob

import (
	"errors"
	"time"
)

// Rekey encrypts under the store's key each blob of a shelf that opens under former.
// A blob keeps its age.
func (s Store) Rekey(shelf string, former []byte) error {
	to, err := s.Shelf(shelf, Limits{})
	if err != nil {
		return err
	}
	defer to.Close()
	from := &Shelf{store: Store{Key: former}, name: shelf, dir: to.dir}
	for _, item := range to.Items() {
		if content, unreadable := from.Get(item.Name); unreadable == nil {
			err = errors.Join(err, to.Put(item.Name, content), to.dir.Chtimes(item.Name, time.Time{}, item.Stored.Std()))
		}
	}
	return err
}
