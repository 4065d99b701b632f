//go:build !darwin

package workspace

import "io/fs"

// isDataless is for a flag that only macOS has.
func isDataless(fs.FileInfo) bool { return false }
