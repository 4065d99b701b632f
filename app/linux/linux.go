// Package linux is a freedesktop.org session as a [platform.Desktop].
package linux

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/godbus/dbus/v5"

	"plexus/gateway"
	"plexus/gateway/durable"
	"plexus/gateway/platform"
	"plexus/gateway/platform/stub"
	"plexus/gateway/wire"
)

const busName = "local.plexus.app"

// Session is this user's desktop.
type Session struct {
	stub.Platform
	*notices
	// config is where the desktop looks for programs to start at login.
	config string
}

// New connects to the session's bus.
func New() (*Session, error) {
	config, err := os.UserConfigDir()
	if err != nil {
		return nil, err
	}
	bus, err := dbus.ConnectSessionBus()
	if err != nil {
		return nil, fmt.Errorf("there is no desktop session (%w). Without one, use: plexus serve", err)
	}
	secrets := filepath.Join(config, "plexus", "secrets")
	return &Session{Platform: stub.Platform(secrets), notices: &notices{bus: bus}, config: config}, os.MkdirAll(secrets, 0o700)
}

// Home implements [platform.Desktop].
func (s *Session) Home() (string, []string, error) {
	home, err := gateway.FindHome()
	return string(home), []string{string(s.Platform)}, err
}

// Caveat implements [platform.Desktop].
func (s *Session) Caveat() string {
	return "On Linux the keys are files in " + string(s.Platform) + ". An agent that can read them can act as you."
}

// Claim implements [platform.Desktop].
func (s *Session) Claim(func()) (bool, error) {
	reply, err := s.bus.RequestName(busName, dbus.NameFlagDoNotQueue)
	return reply == dbus.RequestNameReplyPrimaryOwner, err
}

// Authenticate implements [platform.Desktop]. There is no Touch ID, so it only asks.
func (s *Session) Authenticate(ctx context.Context, reason string) error {
	agreed, err := s.Ask(ctx, "Are you sure?", "Plexus is trying to "+reason+".", "Go On", "Cancel")
	if err == nil && !agreed {
		err = platform.ErrCancelled
	}
	return err
}

// Checks implements [platform.Desktop].
func (s *Session) Checks(ctx context.Context) []wire.Check {
	program := func(name, purpose string) wire.Check {
		path, err := exec.LookPath(name)
		if err != nil {
			err = fmt.Errorf("install %s, which %s", name, purpose)
		}
		return wire.Checked(name, path, err)
	}
	var hosted bool
	err := s.bus.BusObject().CallWithContext(ctx, "org.freedesktop.DBus.NameHasOwner", 0, "org.kde.StatusNotifierWatcher").Store(&hosted)
	if err == nil && !hosted {
		err = errors.New("this desktop shows no tray icons. On GNOME, add the AppIndicator extension")
	}
	return []wire.Check{wire.Checked("Tray", "shown", err), program("zenity", "shows dialogs"), program("xdg-open", "opens the console")}
}

// dialog returns what zenity prints, or [platform.ErrCancelled].
func dialog(ctx context.Context, args ...string) (string, error) {
	out, err := exec.CommandContext(ctx, "zenity", args...).Output() //nolint:gosec // each text is the value of an option
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return "", platform.ErrCancelled
	}
	if errors.Is(err, exec.ErrNotFound) {
		err = errors.New("this needs the program zenity, which is not installed")
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

// Ask implements [platform.Desktop].
func (*Session) Ask(ctx context.Context, title, text, yes, no string) (bool, error) {
	args := []string{"--info"}
	if no != "" {
		args = []string{"--question", "--cancel-label=" + no}
	}
	_, err := dialog(ctx, append(args, "--no-markup", "--width=420", "--title=Plexus", "--text="+title+"\n\n"+text, "--ok-label="+yes)...)
	if errors.Is(err, platform.ErrCancelled) {
		return false, nil
	}
	return err == nil, err
}

// PickFolder implements [platform.Desktop].
func (*Session) PickFolder(ctx context.Context) (string, error) {
	return dialog(ctx, "--file-selection", "--directory", "--title=Share a Folder")
}

// OpenURL implements [platform.Desktop].
func (*Session) OpenURL(url string) error {
	open := exec.CommandContext(context.Background(), "xdg-open", url) //nolint:gosec // the console's link, or a checked page to sign in on
	if err := open.Start(); err != nil {
		return err
	}
	go open.Wait() //nolint:errcheck // it may last as long as the browser
	return nil
}

func (s *Session) autostart() string { return filepath.Join(s.config, "autostart", "plexus.desktop") }

// OpensAtLogin implements [platform.Desktop].
func (s *Session) OpensAtLogin() bool {
	_, err := os.Stat(s.autostart())
	return err == nil
}

// inQuotes escapes for a quoted argument of a desktop entry, and then for the file.
var inQuotes = strings.NewReplacer(`\`, `\\\\`, `"`, `\\"`, "`", "\\\\`", `$`, `\\$`, `%`, `%%`, "\n", `\n`)

// SetOpenAtLogin implements [platform.Desktop].
func (s *Session) SetOpenAtLogin(on bool) error {
	if !on {
		return os.RemoveAll(s.autostart())
	}
	self, err := os.Executable()
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(s.autostart()), 0o700)); err != nil {
		return err
	}
	return durable.WriteFile(s.autostart(), []byte("[Desktop Entry]\nType=Application\nName=Plexus\nExec=\""+inQuotes.Replace(self)+"\"\n"), 0o600)
}

// InstallCLI implements [platform.Desktop].
func (*Session) InstallCLI(context.Context) (string, error) {
	self, selfErr := os.Executable()
	home, homeErr := os.UserHomeDir()
	cli, link := filepath.Join(filepath.Dir(self), "plexus"), filepath.Join(home, ".local", "bin", "plexus")
	if err := errors.Join(selfErr, homeErr, os.MkdirAll(filepath.Dir(link), 0o750)); err != nil {
		return "", err
	}
	err := os.Symlink(cli, link)
	if there, _ := filepath.EvalSymlinks(link); errors.Is(err, fs.ErrExist) && there == cli {
		err = nil
	}
	return link, err
}
