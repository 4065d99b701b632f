// Package launcher installs an agent's own command, plexus-<agentId>.
package launcher

import (
	"debug/buildinfo"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"plexus/gateway/durable"
	"plexus/gateway/wire"
)

const (
	engineName    = "plexus-agent"
	enginePackage = "plexus/cmd/" + engineName
)

// Launcher is a copy of the engine under an agent's name, which is how the engine
// knows whose credential to use. A copy keeps working when Plexus itself is moved,
// and starts faster than a script.
type Launcher struct {
	Path   string
	engine string
}

// For finds the engine and a place for the agent's launcher, and changes nothing.
// With no dir, that is beside this program if a shell would find it there, and
// otherwise ~/.local/bin.
func For(agentID, dir string) (Launcher, error) {
	if err := wire.CheckAgentID(agentID); err != nil {
		return Launcher{}, err
	}
	if agentID == "agent" || agentID == "app" {
		return Launcher{}, fmt.Errorf("plexus-%s is a part of Plexus itself, so give the agent another name", agentID)
	}
	self, err := executable()
	if err != nil {
		return Launcher{}, err
	}
	l := Launcher{engine: filepath.Join(Programs(self), engineName)}
	if !isEngine(l.engine) {
		return Launcher{}, fmt.Errorf("%s is missing from %s; install both programs with: make install", engineName, Programs(self))
	}
	if dir == "" {
		dir, err = defaultDir(filepath.Dir(self))
	}
	if err == nil {
		l.Path, err = filepath.Abs(filepath.Join(dir, "plexus-"+agentID))
	}
	if _, statErr := os.Lstat(l.Path); err == nil && !errors.Is(statErr, fs.ErrNotExist) && !isEngine(l.Path) {
		err = fmt.Errorf("%s is in the way and is not a launcher; move it, or give the agent another name", l.Path)
	}
	return l, err
}

func executable() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(self)
}

// Engine returns where the engine that came with this program should be.
func Engine() (string, error) {
	self, err := executable()
	if err != nil {
		return "", err
	}
	return filepath.Join(Programs(self), engineName), nil
}

// Programs returns the folder of the command-line programs that came with the
// executable at self. In the app's bundle they are signed apart, in Helpers.
func Programs(self string) string {
	dir := filepath.Dir(self)
	if contents, ok := strings.CutSuffix(dir, ".app/Contents/MacOS"); ok {
		return contents + ".app/Contents/Helpers"
	}
	return dir
}

func defaultDir(beside string) (string, error) {
	searched := slices.ContainsFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return sameFile(dir, beside) })
	// A file added to a bundle would break its signature.
	if searched && !strings.Contains(beside, ".app/Contents/") && unix.Access(beside, unix.W_OK) == nil {
		return beside, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "bin"), err
}

func isEngine(path string) bool {
	info, err := buildinfo.ReadFile(path)
	return err == nil && info.Path == enginePackage
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// install writes the launcher, or brings it up to date.
func (l Launcher) install() error {
	engine, err := os.Open(l.engine)
	if err != nil {
		return err
	}
	defer engine.Close()
	if err := os.MkdirAll(filepath.Dir(l.Path), 0o755); err != nil { //nolint:gosec // a folder of programs
		return err
	}
	return durable.Write(l.Path, 0o755, func(f *os.File) error {
		_, err := io.Copy(f, engine)
		return err
	})
}

// Command returns what to type to run the installed launcher: its name if a shell
// finds it, and otherwise its path.
func (l Launcher) Command() string {
	name := filepath.Base(l.Path)
	if found, err := exec.LookPath(name); err == nil && sameFile(found, l.Path) {
		return name
	}
	if safeInShell.MatchString(l.Path) {
		return l.Path
	}
	return "'" + strings.ReplaceAll(l.Path, "'", `'\''`) + "'"
}

var safeInShell = regexp.MustCompile(`^[\w./-]+$`)
