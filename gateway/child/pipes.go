package child

import (
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// maxPipeBytes is the most that a pipe can hold.
const maxPipeBytes = 1 << 20

// past is a deadline that wakes whoever waits on a pipe.
var past = time.Unix(1, 0)

// Output is a pipe from a child. It has one reader at a time.
type Output struct {
	file *os.File
	// drained counts what was read after the child's end.
	drained int
}

// Read does not wait once the child has ended: it gives what is in the pipe, and then
// [io.EOF]. A process that left the group may hold the pipe for ever.
func (o *Output) Read(p []byte) (int, error) {
	n, err := o.file.Read(p)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return n, err
	}
	if n = o.ReadNow(p); n == 0 || o.drained > maxPipeBytes {
		return 0, io.EOF
	}
	o.drained += n
	return n, nil
}

// ReadNow reads only what is in the pipe already.
func (o *Output) ReadNow(p []byte) (n int) {
	control(o.file, func(fd int) { n, _ = unix.Read(fd, p) }) // an empty pipe is an error
	return max(n, 0)
}

func (o *Output) finish() { _ = o.file.SetReadDeadline(past) } // it may be closed
func (o *Output) close()  { closeAll(o.file) }

// Input is a pipe to a child.
type Input struct {
	file *os.File
	// theirs is kept open, since only that end tells on every system what is in the pipe.
	theirs *os.File
}

// Write fails once the child has ended.
func (i *Input) Write(p []byte) (int, error) { return i.file.Write(p) }

// Close lets the child read to the end.
func (i *Input) Close() error { return i.file.Close() }

// Taken reports whether the child has read all that was written.
func (i *Input) Taken() (taken bool) {
	control(i.theirs, func(fd int) {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0) //nolint:gosec // a descriptor fits
		taken = err == nil && ready == 0
	})
	return taken
}

// Retract closes the pipe of a child that has ended, and returns how many bytes it never read.
func (i *Input) Retract() int64 {
	_ = i.Close()                         // it may be closed
	n, _ := io.Copy(io.Discard, i.theirs) // too low a count errs on the safe side
	return n
}

func (i *Input) finish() { _ = i.file.SetWriteDeadline(past) } // it may be closed

// control runs use unless f is closed.
func control(f *os.File, use func(fd int)) {
	if raw, err := f.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { use(int(fd)) })
	}
}
