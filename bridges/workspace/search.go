package workspace

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"sync"
	"time"

	"plexus/gateway/source"
)

const (
	defaultHits = 20
	maxHits     = 100
	maxQuery    = 1000
	maxDepth    = 64

	// searchTime is when a search gives what it has found so far.
	searchTime = 20 * time.Second
	// stallTime is how long one file may hold up a search.
	stallTime = 2 * time.Second
	// lookAhead is how many files are read at once.
	lookAhead = 4
)

// SearchInput is a text to look for.
type SearchInput struct {
	Query string `json:"query" min:"1" jsonschema:"the text to find; case and Unicode form are ignored"`
	Limit int    `json:"limit,omitzero" min:"1" jsonschema:"the most hits to return; 20 by default, 100 at most"`
	Path  string `json:"path,omitzero" jsonschema:"the folder to search in; leave it out for all"`
}

// Matches is the result of a search, in the order of paths and lines.
type Matches struct {
	Type      string  `json:"type"`
	Query     string  `json:"query"`
	Hits      []Hit   `json:"hits"`
	Truncated bool    `json:"truncated" jsonschema:"true if there are more hits, or if time ran out"`
	Skipped   Skipped `json:"skipped,omitzero"`
}

// Hit is one matching line.
type Hit struct {
	RelativePath string `json:"relativePath"`
	Line         int    `json:"line"`
	Snippet      string `json:"snippet"`
}

// Skipped counts what may hold the text and was not searched.
type Skipped struct {
	CloudOnly  int  `json:"cloudOnly,omitzero"`
	Unreadable int  `json:"unreadable,omitzero"`
	TooLarge   int  `json:"tooLarge,omitzero"`
	NotText    int  `json:"notText,omitzero"`
	OutOfTime  bool `json:"outOfTime,omitzero"`
}

func (f *folder) search(ctx context.Context, in SearchInput) (*Matches, error) {
	needle := fold(nil, []byte(in.Query))
	if len(in.Query) > maxQuery {
		return nil, source.Invalid("A query may have at most %d bytes.", maxQuery)
	}
	return at(ctx, f, in.Path, func(p *place) (*Matches, error) {
		here := p.path()
		if err := p.enterTarget(); err != nil {
			return nil, err
		}
		budget, cancel := context.WithTimeout(ctx, searchTime)
		defer cancel()
		s := &search{
			folder: f, mount: p.mount, needle: needle, limit: min(cmp.Or(in.Limit, defaultHits), maxHits),
			out: &Matches{Type: "search", Query: in.Query}, stall: time.NewTimer(stallTime),
		}
		if err := s.walk(budget, p.dir, here, 0); err != nil {
			return nil, err
		}
		if budget.Err() != nil {
			s.out.Truncated, s.out.Skipped.OutOfTime = true, true
		}
		return s.out, ctx.Err()
	})
}

// search reads every file afresh, so it is never stale. It follows no link, so
// all that it reads really lies below the folder that was granted.
type search struct {
	folder *folder
	mount  *mount
	needle []byte
	limit  int
	out    *Matches
	stall  *time.Timer
}

func (s *search) over(ctx context.Context) bool { return s.out.Truncated || ctx.Err() != nil }

func (s *search) walk(ctx context.Context, dir *os.Root, here string, depth int) error {
	entries, err := s.folder.entries(s.mount, dir)
	if err != nil {
		return err
	}
	var files []fs.FileInfo
	for _, e := range entries {
		switch {
		case e.inCloud():
			s.out.Skipped.CloudOnly++
		case e.info.IsDir():
			s.scan(ctx, dir, here, files)
			if files = nil; s.over(ctx) {
				return nil
			}
			if depth == maxDepth || s.descend(ctx, dir, e, path.Join(here, e.name), depth+1) != nil {
				s.out.Skipped.Unreadable++
			}
		case e.info.Mode().IsRegular():
			files = append(files, e.info)
		case e.info.Mode()&fs.ModeSymlink == 0:
			s.out.Skipped.Unreadable++
		}
	}
	s.scan(ctx, dir, here, files)
	return nil
}

func (s *search) descend(ctx context.Context, parent *os.Root, e entry, here string, depth int) error {
	dir, err := openDir(parent, e.name, e.info)
	if err != nil {
		return err
	}
	defer dir.Close()
	return s.walk(ctx, dir, here, depth)
}

// reading is one file on its way through a reader.
type reading struct {
	name string
	done chan struct{}
	hits []Hit
	err  error
}

// scan reads a few files at once, and takes their hits in order.
func (s *search) scan(ctx context.Context, dir *os.Root, here string, files []fs.FileInfo) {
	var queue []*reading
	for (len(files) > 0 || len(queue) > 0) && !s.over(ctx) {
		if len(files) > 0 && len(queue) < lookAhead {
			queue, files = append(queue, s.start(dir, path.Join(here, files[0].Name()), files[0])), files[1:]
			continue
		}
		s.collect(ctx, queue[0])
		queue = queue[1:]
	}
}

func (s *search) start(dir *os.Root, name string, info fs.FileInfo) *reading {
	r := &reading{name: name, done: make(chan struct{})}
	if s.folder.stuck.has(name) {
		r.err = os.ErrDeadlineExceeded
		close(r.done)
		return r
	}
	go func() {
		defer close(r.done)
		r.hits, r.err = matchFile(dir, info, s.needle, s.limit+1)
	}()
	return r
}

func (s *search) collect(ctx context.Context, r *reading) {
	s.stall.Reset(stallTime)
	select {
	case <-r.done:
	case <-ctx.Done():
		return
	case <-s.stall.C:
		s.folder.stuck.add(r)
		s.out.Skipped.Unreadable++
		return
	}
	switch {
	case errors.Is(r.err, errTooLargeToSearch):
		s.out.Skipped.TooLarge++
	case errors.Is(r.err, errNothingToSearch):
		s.out.Skipped.NotText++
	case r.err != nil:
		s.out.Skipped.Unreadable++
	}
	for _, hit := range r.hits {
		if len(s.out.Hits) == s.limit {
			s.out.Truncated = true
			return
		}
		hit.RelativePath = r.name
		s.out.Hits = append(s.out.Hits, hit)
	}
}

// stuckFiles remembers the reads that have not returned, so that later searches
// neither wait for the same file again nor tie up another thread on it.
type stuckFiles struct{ names sync.Map }

func (s *stuckFiles) has(name string) bool {
	_, stuck := s.names.Load(name)
	return stuck
}

func (s *stuckFiles) add(r *reading) {
	s.names.Store(r.name, nil)
	go func() {
		<-r.done
		s.names.Delete(r.name)
	}()
}
