//go:build gnustep && !darwin

package objc

import (
	"sync"

	"github.com/ebitengine/purego"
)

// GNUstep's Foundation stands in for Apple's, so that the tests of this package run
// on a real Objective-C runtime. It has no blocks.
func init() {
	loaded = sync.OnceValues(func() (*library, error) {
		lib, handle, err := open("libobjc.so.4", "libgnustep-base.so")
		if err == nil {
			purego.RegisterLibFunc(&lib.entry, handle, "objc_msg_lookup")
		}
		return lib, err
	})
}
