package command

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

// These lists keep an agent's card from looking like one tool while it is every tool. They
// go by name, so they cannot be complete: the owner's reading of the card is the guard.
const (
	// wrappers run a program that their arguments name.
	wrappers = `env xargs find fd sudo doas su runuser pkexec sg nice ionice renice nohup timeout time stdbuf unbuffer
		setsid setpriv setarch chroot chrt taskset prlimit unshare nsenter flock command exec eval builtin busybox toybox coreutils
		watch parallel entr script screen tmux at batch crontab strace ltrace dtrace dtruss gdb lldb valgrind perf ld dyld
		run-parts start-stop-daemon systemd-run dbus-run-session dbus-launch xvfb-run fakeroot bwrap firejail flatpak snap
		arch caffeinate taskpolicy sandbox-exec launchctl open xdg-open xcrun automator shortcuts
		ssh nc ncat socat docker podman kubectl make just
		npm npx pnpm pnpx yarn bunx corepack uv uvx pip pipx poetry conda mamba micromamba bundle gem cargo go
		direnv mise asdf nix nix-shell`
	// otherInterpreters have no entry in [languages].
	otherInterpreters = "java jshell kotlin dotnet mono erl escript ghci runghc racket sbcl clojure bb ocaml dc ed ex vi vim nvim emacs"
)

func among(list, name string) bool { return slices.Contains(strings.Fields(list), name) }

// isWrapper also knows GNU's programs by the names that they have on a Mac: gtimeout.
func isWrapper(name string) bool {
	return among(wrappers, name) || among(wrappers, strings.TrimPrefix(name, "g"))
}

func (c *checker) agentsProgram(at jsontext.Pointer, program string) {
	const onlyOwner = "so only the owner's manifest may name it. Name the program that does the work"
	name, base, path := family(program), filepath.Base(program), strings.ToLower(filepath.Clean(program))
	switch {
	case strings.ContainsFunc(base, func(r rune) bool { return r > unicode.MaxASCII }):
		// A Mac's disk takes "ſh" for "sh".
		c.faults.Add(at, "%.60q is not plain ASCII and could stand for another program, %s", base, onlyOwner)
	case strings.HasPrefix(path, "/proc/") || strings.HasPrefix(path, "/dev/"):
		c.faults.Add(at, "%.60q could stand for any program, %s", program, onlyOwner)
	case name == "plexus" || strings.HasPrefix(name, "plexus-"):
		c.faults.Add(at, "%.60s acts as the owner or as another agent, %s", base, onlyOwner)
	case isWrapper(name):
		c.faults.Add(at, "%.60s runs whatever its arguments name, %s", base, onlyOwner)
	case interpreters()[name] != nil || among(otherInterpreters, name):
		c.faults.Add(at, "%.60s is a shell or an interpreter, %s", base, onlyOwner)
	}
}
