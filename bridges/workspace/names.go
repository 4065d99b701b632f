package workspace

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"plexus/gateway/durable"
	"plexus/gateway/source"
	"plexus/gateway/wire"
)

// hides reports whether agents may not see a name.
func (f *folder) hides(name string) bool {
	if f.route.ShowHidden {
		return strings.HasPrefix(name, durable.TempPrefix)
	}
	// Some file systems ignore invisible characters, so none may cover a dot.
	return strings.HasPrefix(looksLike(name), ".")
}

// lookUp finds the entry of dir that name means: the one of that name, or else the
// only one that looks the same. info is nil if there is none.
func lookUp(dir *os.Root, name string) (onDisk string, info fs.FileInfo, inCloud bool, err error) {
	if info, err = dir.Lstat(name); !errors.Is(err, fs.ErrNotExist) {
		return name, info, false, err
	}
	names, err := readNames(dir)
	if err != nil {
		return "", nil, false, err
	}
	wanted := looksLike(name)
	var alike []string
	for _, other := range names {
		if original, ok := placeholderOf(other); ok {
			inCloud = inCloud || looksLike(original) == wanted
		} else if looksLike(other) == wanted {
			alike = append(alike, other)
		}
	}
	switch len(alike) {
	case 0:
		return name, nil, inCloud, nil
	case 1:
		info, err = dir.Lstat(alike[0])
		return alike[0], info, false, err
	default:
		return "", nil, false, source.Fail(wire.ReasonConflict,
			"Several names look like this one and differ only invisibly. Copy the exact one from a listing.")
	}
}

func readNames(dir *os.Root) ([]string, error) {
	d, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer d.Close()
	return d.Readdirnames(-1)
}

// looksLike returns what a reader sees of a name: one Unicode form, one kind of
// space, and nothing invisible.
func looksLike(name string) string {
	if isASCII(name) {
		return name
	}
	return norm.NFC.String(strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Zs, r):
			return ' '
		case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
			return -1
		}
		return r
	}, name))
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// placeholderOf returns the file that name stands for, if it is what iCloud Drive
// before macOS 14 leaves of a file that is not downloaded: ".Plan.md.icloud".
func placeholderOf(name string) (string, bool) {
	rest, dotted := strings.CutPrefix(name, ".")
	original, marked := strings.CutSuffix(rest, ".icloud")
	return original, dotted && marked && original != ""
}

var (
	errNotFound = source.Fail(wire.ReasonNotFound, "There is no such file or folder. List or search to find the right path.")
	errInCloud  = source.Fail(wire.ReasonConflict, "This file exists, but only in iCloud. The owner can download it in Finder.")
	errIsFolder = source.Fail(wire.ReasonConflict, "This is a folder, not a file.")
	errSpecial  = source.Fail(wire.ReasonConflict, "This is a pipe, a socket or a device, not a file.")
)

// explain words the errors of the file system that an agent can act on. Their own
// text holds host paths, and stays with the gateway.
func explain(err error) error {
	errno, _ := errors.AsType[syscall.Errno](err)
	switch errno {
	case syscall.ENOENT:
		return errNotFound
	case syscall.ENOTDIR:
		return source.Fail(wire.ReasonConflict, "A part of this path is a file, not a folder.")
	case syscall.EACCES, syscall.EPERM:
		return source.Fail(wire.ReasonForbidden, "The system does not let Plexus do this with that file.")
	case syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG:
		return source.Fail(wire.ReasonStorage, "The folder's disk is full, so nothing was written. Tell the owner.")
	case syscall.EROFS:
		return source.Fail(wire.ReasonStorage, "The folder's disk is read-only, so nothing was written.")
	default:
		return err
	}
}
