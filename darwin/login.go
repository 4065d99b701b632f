package darwin

import (
	"errors"

	"plexus/darwin/objc"
)

var (
	loginEnabled      = objc.Enum("SMAppServiceStatus", "Enabled", 1)
	loginNeedsConsent = objc.Enum("SMAppServiceStatus", "RequiresApproval", 2)

	loginItem         = objc.ClassMethod[func() id]("SMAppService", "mainAppService")
	loginStatus       = objc.Method[func(id) int]("SMAppService", "status")
	register          = objc.Method[func(id) error]("SMAppService", "registerAndReturnError:")
	unregister        = objc.Method[func(id) error]("SMAppService", "unregisterAndReturnError:")
	showLoginSettings = objc.ClassMethod[func()]("SMAppService", "openSystemSettingsLoginItems")
)

var errLoginConsent = errors.New("switch Plexus on in System Settings > General > Login Items")

func (m *Mac) loginStatus() (int, error) {
	if err := m.needBundle(); err != nil {
		return 0, err
	}
	return objc.Get(func() int { return loginStatus(loginItem()) })
}

// OpensAtLogin implements [platform.Desktop].
func (m *Mac) OpensAtLogin() bool {
	status, err := m.loginStatus()
	return err == nil && status == loginEnabled
}

// SetOpenAtLogin implements [platform.Desktop].
func (m *Mac) SetOpenAtLogin(on bool) error {
	if err := m.needBundle(); err != nil {
		return err
	}
	return objc.Do(func() error {
		if !on {
			return unregister(loginItem())
		}
		err := register(loginItem())
		if loginStatus(loginItem()) == loginNeedsConsent {
			showLoginSettings()
			return errLoginConsent
		}
		return err
	})
}
