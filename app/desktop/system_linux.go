package desktop

import (
	"plexus/app/linux"
	"plexus/gateway/platform"
)

// System returns the desktop that this program runs on.
func System() (platform.Desktop, error) { return linux.New() }
