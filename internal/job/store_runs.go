package job

import (
	"errors"

	bolt "go.etcd.io/bbolt"
	"google.golang.org/protobuf/proto"

	tarryv1 "github.com/tarry/tarry/gen/tarry/v1"
)

// maxHistory is how many ended runs a job keeps.
const maxHistory = 200

// Ended reports whether the run's state is final.
func Ended(run *tarryv1.Run) bool { return run.GetState() > tarryv1.RunState_RUN_STATE_RUNNING }

// saveRun stores the run as it is now. If it has no id yet, it gets the next.
func (s store) saveRun(run *tarryv1.Run) error {
	return s.db.update(func(tx *bolt.Tx) (err error) {
		if run.GetId() == 0 {
			run.Id, err = bucket(tx, activeBucket).NextSequence()
			if err != nil {
				return err
			}
		}
		return putRun(tx, run)
	})
}

func putRun(tx *bolt.Tx, run *tarryv1.Run) error {
	data, err := proto.Marshal(run)
	if err != nil {
		return err
	}
	active, history := bucket(tx, activeBucket), bucket(tx, historyBucket)
	if !Ended(run) {
		return active.Put(encodeUint64(run.GetId()), data)
	}

	place, err := history.NextSequence()
	if place > maxHistory {
		err = errors.Join(err, history.Delete(encodeUint64(place-maxHistory)))
	}
	if run.GetStarted() != nil { // The last run is stored apart, since dropped runs can fill the history.
		err = errors.Join(err, bucket(tx, metaBucket).Put([]byte(lastKey), data))
	}
	return errors.Join(err, active.Delete(encodeUint64(run.GetId())), history.Put(encodeUint64(place), data))
}

func decodeRun(data []byte) (*tarryv1.Run, error) {
	run := new(tarryv1.Run)
	if proto.Unmarshal(data, run) != nil {
		return nil, errUnreadableRecord
	}
	return run, nil
}

func readRuns(b *bolt.Bucket) (runs []*tarryv1.Run, err error) {
	err = b.ForEach(func(_, data []byte) error {
		run, err := decodeRun(data)
		runs = append(runs, run)
		return err
	})
	return runs, err
}

// endAbandonedRuns moves the runs of a process that was killed into the history.
func endAbandonedRuns(tx *bolt.Tx) error {
	runs, err := readRuns(bucket(tx, activeBucket))
	if err != nil {
		return err
	}
	for _, run := range runs {
		run.State, run.Reason = tarryv1.RunState_RUN_STATE_CANCELLED, "its process was killed"
		err = errors.Join(err, putRun(tx, run))
	}
	return err
}

func (s store) history() (runs []*tarryv1.Run, err error) {
	err = s.db.view(func(tx *bolt.Tx) error {
		runs, err = readRuns(bucket(tx, historyBucket))
		return err
	})
	return runs, err
}

// lastRun returns the latest run that started and has ended, or nil.
func (s store) lastRun() (run *tarryv1.Run, err error) {
	err = s.db.view(func(tx *bolt.Tx) error {
		data := bucket(tx, metaBucket).Get([]byte(lastKey))
		if data == nil {
			return nil
		}
		run, err = decodeRun(data)
		return err
	})
	return run, err
}
