package darwin

import (
	"context"
	"errors"
	"fmt"

	"plexus/darwin/objc"
	"plexus/gateway/platform"
)

// NSAlertFirstButtonReturn and NSModalResponseOK.
const firstButton, picked = 1000, 1

var (
	theApp   = objc.ClassMethod[func() id]("NSApplication", "sharedApplication")
	activate = objc.Method[func(app id, evenSo bool)]("NSApplication", "activateIgnoringOtherApps:")

	newAlert     = objc.ClassMethod[func() id]("NSAlert", "new")
	setHeading   = objc.Method[func(id, string)]("NSAlert", "setMessageText:")
	setAlertText = objc.Method[func(id, string)]("NSAlert", "setInformativeText:")
	addButton    = objc.Method[func(id, string) id]("NSAlert", "addButtonWithTitle:")
	setKey       = objc.Method[func(button id, key string)]("NSButton", "setKeyEquivalent:")
	runAlert     = objc.Method[func(id) int]("NSAlert", "runModal")

	newPanel     = objc.ClassMethod[func() id]("NSOpenPanel", "openPanel")
	pickFiles    = objc.Method[func(id, bool)]("NSOpenPanel", "setCanChooseFiles:")
	pickFolders  = objc.Method[func(id, bool)]("NSOpenPanel", "setCanChooseDirectories:")
	setPrompt    = objc.Method[func(id, string)]("NSSavePanel", "setPrompt:")
	setPanelText = objc.Method[func(id, string)]("NSSavePanel", "setMessage:")
	runPanel     = objc.Method[func(id) int]("NSSavePanel", "runModal")
	pickedURL    = objc.Method[func(id) id]("NSSavePanel", "URL")
	pathOf       = objc.Method[func(id) string]("NSURL", "path")

	// Touch ID, or else the login password.
	deviceOwner = objc.Enum("LAPolicy", "LAPolicyDeviceOwnerAuthentication", 2)
	newContext  = objc.ClassMethod[func() id]("LAContext", "new")
	evaluate    = objc.Method[func(context id, policy int, reason string, done func(bool, maybe))]("LAContext", "evaluatePolicy:localizedReason:reply:")
	invalidate  = objc.Method[func(id)]("LAContext", "invalidate")
)

// Ask implements [platform.Desktop].
func (*Mac) Ask(ctx context.Context, title, text, yes, no string) (bool, error) {
	return objc.OnMain(ctx, func() bool {
		alert := newAlert()
		setHeading(alert, title)
		setAlertText(alert, text)
		if first := addButton(alert, yes); no != "" {
			addButton(alert, no)
			setKey(first, "") // the alert takes the focus, so a Return meant for another app must not agree
		}
		activate(theApp(), true)
		return runAlert(alert) == firstButton
	})
}

// PickFolder implements [platform.Desktop].
func (*Mac) PickFolder(ctx context.Context) (string, error) {
	path, err := objc.OnMain(ctx, func() string {
		panel := newPanel()
		pickFiles(panel, false)
		pickFolders(panel, true)
		setPrompt(panel, "Share")
		setPanelText(panel, "No agent gets this folder until you say which.")
		if activate(theApp(), true); runPanel(panel) != picked {
			return ""
		}
		return pathOf(pickedURL(panel))
	})
	if err == nil && path == "" {
		err = platform.ErrCancelled
	}
	return path, err
}

// Authenticate implements [platform.Desktop].
func (*Mac) Authenticate(ctx context.Context, reason string) error {
	if reason == "" {
		return errors.New("there is no reason to show") // which would throw
	}
	check, err := objc.Get(func() id { return objc.Keep(newContext()) })
	if err != nil {
		return err
	}
	defer objc.Do(func() error { //nolint:errcheck // it only takes the prompt down
		invalidate(check)
		objc.Release(check)
		return nil
	})
	refused, err := objc.Await(ctx, func(answer func(error)) {
		evaluate(check, deviceOwner, reason, func(proved bool, failure maybe) {
			if !proved {
				answer(fmt.Errorf("macOS did not confirm that it is you: %w", objc.ErrorOf(failure)))
				return
			}
			answer(nil)
		})
	})
	return errors.Join(refused, err)
}
