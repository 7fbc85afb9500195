package index

import (
	"testing"
	"time"
)

func TestReadersKeepToOneQuota(t *testing.T) {
	const perMinute, minutes = 600, 5
	for _, c := range []struct {
		readers, busy int
		away          bool
		least         int
	}{{1, 1, false, 3400}, {5, 5, false, 3400}, {5, 1, false, 3000}, {5, 5, true, 3400}} {
		now, writer, readers, answered := time.Unix(0, 0), &quota{}, make([]quota, c.readers), 0
		writer.set(perMinute, now)
		for i := range readers {
			readers[i].set(perMinute, now)
			readers[i].hear(0, c.readers, now)
		}
		for end := now.Add(minutes * time.Minute); now.Before(end); {
			for i := range c.busy {
				for readers[i].spend(1, now) == nil {
					answered++
				}
			}
			now = now.Add(followEvery)
			for i := range readers {
				if spent := readers[i].tell(); !c.away {
					readers[i].hear(writer.add(spent, now), c.readers, now)
				}
			}
		}
		// The bucket starts empty, so it allows a minute's worth more.
		if most := perMinute*(minutes+1) + 2*c.readers; answered < c.least || answered > most {
			t.Errorf("%+v: %d calls were answered, and the quota allows %d", c, answered, most)
		}
	}
}
