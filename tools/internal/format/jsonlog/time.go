package jsonlog

import (
	"cmp"
	"time"
	_ "time/tzdata" // a job's image may have no zones

	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
)

// kibanaLayout is Kibana's default dateFormat. It is in the zone of the browser that asked for the export.
const kibanaLayout = "Jan 2, 2006 @ 15:04:05"

var layouts = []string{"2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05 MST", time.DateTime}

// Zone is a time zone that a flag names.
type Zone struct{ location *time.Location }

// UnmarshalText reads a name such as Europe/Berlin.
func (z *Zone) UnmarshalText(name []byte) (err error) {
	z.location, err = time.LoadLocation(string(name))
	return err
}

// Clock reads the times of a log.
type Clock struct {
	// Zone is that of times that name none. The default is UTC.
	Zone Zone
	// guessed is set once a time of Kibana's was taken for UTC.
	guessed bool
}

// Time reads ISO 8601, Kibana's default format, or seconds or milliseconds since 1970.
// It takes a year that no log has, such as that of a zero time, for no time.
func (c *Clock) Time(value Value) (time.Time, bool) {
	t, ok := c.parse(value)
	return t, ok && t.Unix() > 0 && t.Year() < 9999
}

func (c *Clock) parse(value Value) (t time.Time, ok bool) {
	text, zone := value.Text(), cmp.Or(c.Zone.location, time.UTC)
	if len(text) > 4 && text[4] == '-' {
		if t.UnmarshalText(text) == nil {
			return t, true
		}
		for _, layout := range layouts {
			if t, err := time.ParseInLocation(layout, string(text), zone); err == nil {
				return t, true
			}
		}
	} else if len(text) > 4 && text[3] == ' ' {
		t, err := time.ParseInLocation(kibanaLayout, string(text), zone)
		c.guessed = c.guessed || err == nil && c.Zone.location == nil
		return t, err == nil
	}
	number, ok := value.Number()
	if number < 1e11 {
		number *= 1000
	}
	return time.UnixMilli(int64(number)), ok && number > 0 && number < 1e14
}

// NeedZone is for a flag that holds a log's times against others. It fails if their zone was guessed.
func (c *Clock) NeedZone(flag string) error {
	if !c.guessed {
		return nil
	}
	return cli.BadInputf("%s needs to know the time zone, and Kibana's times name none; add --time-zone with the zone of the browser that made the export, such as Europe/Berlin or UTC", flag)
}
