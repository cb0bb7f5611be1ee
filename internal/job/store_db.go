package job

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/tarry/tarry/internal/panics"
)

// lockWait is how long to wait for the store's lock. It outlasts a command that only reads the store.
const lockWait = 300 * time.Millisecond

// ErrHeld means that another process holds a job's state.
var ErrHeld = errors.New("another process holds the job's state")

// A stateError says that a job's store cannot be used, and what to do about it.
type stateError struct{ message string }

func (e *stateError) Error() string { return e.message }

// A database is a bbolt file that is never written once it is damaged. bbolt trusts its file,
// and answers damage with a panic or a memory fault. A database returns a [*stateError] instead,
// and from then on for every transaction. It is safe for concurrent use.
type database struct {
	path    string
	failure atomic.Pointer[stateError] // nil until damage is found

	// mu admits one transaction at a time, since a second could wait for ever on a lock that a
	// panic in the first has left held.
	mu      sync.Mutex
	bolt    *bolt.DB
	file    *os.File    // the one that bolt has open
	checked fs.FileInfo // the file as it was after the last check or write; nil before the first
	closed  bool
	stuck   bool // whether a panic may have left bolt's locks held
}

// openDatabase locks the file, and makes it if there is none. The first transaction checks its content.
func openDatabase(path string) (*database, error) {
	d := &database{path: path}
	err := d.checkBeforeOpen()
	if err == nil {
		d.bolt, err = bolt.Open(path, 0o600, &bolt.Options{Timeout: lockWait, OpenFile: d.openFile})
	}
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, ErrHeld
	}
	if err != nil {
		return nil, err
	}
	return d, nil
}

func (d *database) openFile(path string, flag int, mode fs.FileMode) (_ *os.File, err error) {
	d.file, err = os.OpenFile(path, flag, mode)
	return d.file, err
}

// checkBeforeOpen checks the pages that opening the file for writing would panic on, or replace.
func (d *database) checkBeforeOpen() error {
	file, err := os.Open(d.path)
	if isNotExist(err) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()

	// This is only for the lock, which keeps a writer out during the check.
	reader, err := bolt.Open(d.path, 0, &bolt.Options{Timeout: lockWait, ReadOnly: true})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return err
	}
	if err == nil {
		defer reader.Close()
	}
	return d.fail(checkHeader(file))
}

// fail records a sign of damage, unless it is nil, and returns the error for it.
func (d *database) fail(sign error) error {
	if sign == nil {
		return nil
	}
	failure, ok := errors.AsType[*stateError](sign)
	if !ok {
		failure = &stateError{fmt.Sprintf("the job's state %s is damaged (%v), and is left as it is; stop any server that uses it, "+
			"and either restore it from a backup, or move it away and run the job once with --force", d.path, sign)}
	}
	d.failure.Store(failure)
	return failure
}

func (d *database) view(f func(*bolt.Tx) error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.checkIfChanged(); err != nil {
		return err
	}
	return d.transact(d.bolt.View, f)
}

func (d *database) update(f func(*bolt.Tx) error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.checkIfChanged(); err != nil {
		return err
	}
	err := d.transact(d.bolt.Update, f)
	d.checked, _ = d.file.Stat() // If this fails, the next transaction checks the file.
	return err
}

// checkIfChanged checks the whole file if this is its first use, or something else has written to it.
func (d *database) checkIfChanged() error {
	if d.closed {
		return errStopping
	}
	if err := d.err(); err != nil {
		return err
	}
	info, err := d.file.Stat()
	if err != nil {
		return err
	}
	if d.checked != nil && info.Size() == d.checked.Size() && info.ModTime().Equal(d.checked.ModTime()) {
		return nil
	}
	err = checkHeader(d.file)
	if err == nil {
		err = d.transact(d.bolt.View, func(tx *bolt.Tx) error { return checkStore(tx, d.file) })
	}
	d.checked = info
	return d.fail(err)
}

// transact calls f in a transaction of the given kind. It takes a panic or a memory fault for damage.
func (d *database) transact(kind func(func(*bolt.Tx) error) error, f func(*bolt.Tx) error) error {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	d.stuck = true
	err := panics.Catch(func() error {
		// A panic in f is caught first, so that bolt ends the transaction in the usual way.
		err := kind(func(tx *bolt.Tx) error { return panics.Catch(func() error { return f(tx) }) })
		d.stuck = false
		return err
	})
	if _, panicked := errors.AsType[*panics.Error](err); panicked {
		err = errUnreadablePage
	}
	if errors.Is(err, errUnreadablePage) || errors.Is(err, errUnreadableRecord) {
		return d.fail(err)
	}
	return err
}

// err returns the [*stateError] that has been found, if any. It does not wait for a transaction.
func (d *database) err() error {
	if failure := d.failure.Load(); failure != nil {
		return failure
	}
	return nil
}

// close releases the file. Later transactions fail with errStopping.
func (d *database) close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
	if d.stuck { // Closing would never return, so the file stays open until the process ends.
		return nil
	}
	return d.bolt.Close()
}
