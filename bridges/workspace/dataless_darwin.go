package workspace

import (
	"io/fs"
	"syscall"

	"golang.org/x/sys/unix"
)

// isDataless reports whether a file's content is only in the cloud, so that
// reading it would start a download.
func isDataless(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && stat.Flags&unix.SF_DATALESS != 0
}
