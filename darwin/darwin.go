// Package darwin is macOS as a [platform.Desktop]. It is kept thin, and decides
// nothing. All but the Keychain also compiles on Linux, where it is checked.
package darwin

import (
	"context"
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"plexus/darwin/eventkit"
	"plexus/darwin/objc"
	"plexus/gateway/platform"
)

// BundleID names the app to macOS, and its items in the Keychain.
const BundleID = "local.plexus.app"

type (
	id    = objc.ID
	maybe = objc.Maybe
)

// Mac is this Mac.
type Mac struct {
	platform.Notifier
	// bundle is the path of Plexus.app, or "" for a bare executable.
	bundle string
}

var (
	mainBundle  = objc.ClassMethod[func() id]("NSBundle", "mainBundle")
	bundlePath  = objc.Method[func(id) string]("NSBundle", "bundlePath")
	bundleIDOf  = objc.Method[func(id) string]("NSBundle", "bundleIdentifier")
	runningApps = objc.ClassMethod[func(bundleID string) []id]("NSRunningApplication", "runningApplicationsWithBundleIdentifier:")
	thisApp     = objc.ClassMethod[func() id]("NSRunningApplication", "currentApplication")
	isSame      = objc.Method[func(a, b id) bool]("NSObject", "isEqual:")
	delegateOf  = objc.Method[func(app id) maybe]("NSApplication", "delegate")
	// Its answer decides only whether AppKit opens a window, and Plexus has none.
	onReopen  = objc.Implementable[func(app id, hasWindows bool)]("NSApplicationDelegate", "applicationShouldHandleReopen:hasVisibleWindows:")
	workspace = objc.ClassMethod[func() id]("NSWorkspace", "sharedWorkspace")
	urlOf     = objc.ClassMethod[func(string) id]("NSURL", "URLWithString:")
	openURL   = objc.Method[func(workspace, url id) bool]("NSWorkspace", "openURL:")
)

// New returns this Mac. Outside a bundle, where Apple's notification centre would end
// the process, it shows notices through fallback.
func New(fallback platform.Notifier) (*Mac, error) {
	mac := &Mac{Notifier: fallback}
	return mac, objc.Do(func() error {
		if path := bundlePath(mainBundle()); bundleIDOf(mainBundle()) == BundleID && strings.HasSuffix(path, ".app") {
			mac.bundle, mac.Notifier = path, &banners{}
		}
		return nil
	})
}

// Secrets implements [platform.Platform].
func (*Mac) Secrets() platform.SecretStore { return keychainStore{} }

// Calendar implements [platform.Platform].
func (m *Mac) Calendar() (platform.Calendar, error) { return eventkit.Calendar, m.needBundle() }

// Reminders implements [platform.Platform].
func (m *Mac) Reminders() (platform.Reminders, error) { return eventkit.Reminders, m.needBundle() }

// needBundle keeps a bare executable from asking for a permission: without the
// bundle's reasons for it, macOS would end the process.
func (m *Mac) needBundle() error {
	if m.bundle == "" {
		return errors.New("this needs Plexus.app, which \"make app\" builds")
	}
	return nil
}

// Home implements [platform.Desktop]. It ignores PLEXUS_HOME and HOME, which whoever
// starts the app can choose.
func (*Mac) Home() (string, []string, error) {
	owner, err := user.Current()
	if err != nil {
		return "", nil, err
	}
	return filepath.Join(owner.HomeDir, ".plexus"), []string{filepath.Join(owner.HomeDir, "Library", "Keychains")},
		os.Setenv("HOME", owner.HomeDir)
}

// Caveat implements [platform.Desktop].
func (*Mac) Caveat() string { return "" }

// Claim implements [platform.Desktop]. It is called once the app has launched, so of two
// that start together, at least one sees the other.
func (m *Mac) Claim(reopened func()) (bool, error) {
	return objc.Get(func() bool {
		for _, app := range runningApps(BundleID) {
			if !isSame(app, thisApp()) {
				return false
			}
		}
		if m.bundle != "" {
			removeAll(theCentre()) // the banners of an earlier run
		}
		if delegate := delegateOf(theApp()); delegate != 0 {
			objc.Extend(id(delegate), onReopen(func(id, bool) { go reopened() }))
		}
		return true
	})
}

// OpenURL implements [platform.Desktop]. Unlike "open", it shows the URL in no process list.
func (*Mac) OpenURL(url string) error {
	return objc.Do(func() error {
		if !openURL(workspace(), urlOf(url)) {
			return errors.New("macOS could not open your browser")
		}
		return nil
	})
}

// InstallCLI implements [platform.Desktop].
func (m *Mac) InstallCLI(ctx context.Context) (string, error) {
	const link = "/usr/local/bin/plexus"
	if err := m.needBundle(); err != nil {
		return "", err
	}
	if info, err := os.Lstat(link); err == nil && info.Mode()&os.ModeSymlink == 0 {
		return "", errors.New(link + " is there already, and is not a link. Remove it first")
	}
	// The path is an argument, and never a part of the script.
	_, err := run(ctx, "/usr/bin/osascript", "-e", "on run argv", "-e",
		`do shell script "/bin/mkdir -p /usr/local/bin && /bin/ln -sfn " & quoted form of item 1 of argv & " `+link+`" with administrator privileges`,
		"-e", "end run", "--", m.cli())
	if err != nil && strings.Contains(err.Error(), "(-128)") {
		return "", platform.ErrCancelled
	}
	return link, err
}

func (m *Mac) cli() string { return filepath.Join(m.bundle, "Contents", "Helpers", "plexus") }
