package workspace

import (
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// inherit gives the file that will replace another its mode, owner and extended
// attributes, which hold Finder's tags. Only the mode must succeed: the rest may
// be beyond this user or this file system.
func inherit(temp *os.File, p *place, old fs.FileInfo) error {
	if stat, ok := old.Sys().(*syscall.Stat_t); ok {
		_ = temp.Chown(int(stat.Uid), int(stat.Gid))
	}
	if file, _, err := openFile(p.dir, p.name(), old); err == nil {
		defer file.Close()
		copyAttributes(int(temp.Fd()), int(file.Fd()))
	}
	return temp.Chmod(old.Mode().Perm())
}

func copyAttributes(to, from int) {
	names := sized(func(buffer []byte) (int, error) { return unix.Flistxattr(from, buffer) })
	for name := range strings.FieldsFuncSeq(string(names), func(r rune) bool { return r == 0 }) {
		value := sized(func(buffer []byte) (int, error) { return unix.Fgetxattr(from, name, buffer) })
		_ = unix.Fsetxattr(to, name, value, 0)
	}
}

// sized makes a call that gives its result's size when it is passed no buffer.
func sized(call func([]byte) (int, error)) []byte {
	size, err := call(nil)
	if err != nil || size == 0 {
		return nil
	}
	buffer := make([]byte, size)
	if size, err = call(buffer); err != nil {
		return nil
	}
	return buffer[:size]
}
