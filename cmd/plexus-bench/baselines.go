package main

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"syscall"
)

// baselines are the servers that Plexus is measured beside. Each is this program
// again, run with its name and a rig's folder or, for the proxy, its upstream.
var baselines = map[string]func(home string) http.HandlerFunc{
	"bare": bare, "ungoverned": ungoverned, "service": service, "proxy": proxy, "sdk-proxy": sdkProxy,
}

// bare returns 2 KB and does nothing else.
func bare(string) http.HandlerFunc {
	body := bytes.Repeat([]byte("x"), noteBytes)
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) }
}

// ungoverned asks of the system only what any confined, recorded read must: one
// append to a log, a check for a link, and the read. It has no auth, no rules and
// no JSON, so it shows how much of a gap to bare is the machine's.
func ungoverned(home string) http.HandlerFunc {
	const twoRecords = 950
	root := must(os.OpenRoot(home))
	notes, log := must(root.OpenRoot("Notes")), must(root.OpenFile("log", os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600))
	records := make([]byte, twoRecords)
	return func(w http.ResponseWriter, _ *http.Request) {
		must(log.Write(records))
		must(notes.Lstat("note.md"))
		f := must(notes.OpenFile("note.md", os.O_RDONLY|syscall.O_NONBLOCK, 0))
		body := make([]byte, must(f.Stat()).Size())
		must(f.ReadAt(body, 0))
		check(f.Close())
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		_, _ = w.Write(body)
	}
}

func serve(handler http.Handler) {
	listener := must(new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0"))
	fmt.Printf("http://%s\n", listener.Addr())
	check(http.Serve(listener, handler))
}

// baseline starts one of the baselines, and returns its URL.
func (r *rig) baseline(name string) string {
	url, _ := r.listen(r.command(must(os.Executable()), name, r.home))
	return string(url)
}
