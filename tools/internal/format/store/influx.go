package store

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/adapter/influx"
)

// LastYear is the latest year of a commit that every store can hold.
const LastYear = 2199

const (
	measurement     = "cperf_baseline"
	deletesPerQuery = 25
)

// pinTime is where pins are, which no retention period of a bucket ever reaches.
var pinTime = time.Date(LastYear+1, time.January, 1, 0, 0, 0, 0, time.UTC)

// database is InfluxDB. A history is one series, and a record one point of it.
type database struct {
	client *influx.Client
	bucket string
}

// timeOf gives each record a time of its own, as points of one time are merged:
// the commit's second, and nanoseconds from the name.
func timeOf(name string) time.Time {
	entry, _ := parseEntry(name) // names come from entries
	if entry.kind != "" {
		entry.CommitTime = pinTime
	}
	sum := sha256.Sum256([]byte(name))
	return entry.CommitTime.Add(time.Duration(binary.BigEndian.Uint64(sum[:]) % uint64(time.Second)))
}

func ofHistory(history string) string {
	return ` FROM ` + measurement + ` WHERE history = ` + influx.TagLiteral(history)
}

// query takes a bucket that the first update has yet to create for an empty one.
func (d *database) query(ctx context.Context, query string) ([]influx.Series, error) {
	series, err := d.client.Query(ctx, d.bucket, query)
	if errors.Is(err, influx.ErrNoBucket) {
		return nil, nil
	}
	return series, err
}

func (d *database) histories(ctx context.Context) ([]string, error) {
	series, err := d.query(ctx, `SELECT "key" FROM `+measurement+` GROUP BY history LIMIT 1`)
	return column(series, "key"), err
}

func (d *database) names(ctx context.Context, history string, _ bool) ([]string, error) {
	series, err := d.query(ctx, `SELECT "file"`+ofHistory(history))
	return column(series, "file"), err
}

func column(all []influx.Series, name string) []string {
	var cells []string
	for _, series := range all {
		for _, row := range series.Rows() {
			cell, _ := row[name].(string) // an empty cell is ""
			cells = append(cells, cell)
		}
	}
	return cells
}

func (d *database) read(ctx context.Context, history string, names []string) (map[string][]byte, error) {
	// Pins and runs are asked for apart, or their span would hold every later run.
	spans := map[bool][]int64{}
	for _, name := range names {
		when := timeOf(name)
		spans[when.Before(pinTime)] = append(spans[when.Before(pinTime)], when.UnixNano())
	}
	records := map[string][]byte{}
	for _, times := range spans {
		series, err := d.query(ctx, fmt.Sprintf(`SELECT "file", "record"%s AND time >= %d AND time <= %d`, ofHistory(history), slices.Min(times), slices.Max(times)))
		if err != nil {
			return nil, err
		}
		packed := column(series, "record")
		for i, name := range column(series, "file") {
			// What cannot be unpacked is empty, and reported as damaged if it is wanted.
			data, _ := base64.StdEncoding.DecodeString(packed[i])
			records[name], _ = unpack(data)
		}
	}
	return records, nil
}

// create packs the record, as a field holds 64 kB and not every character.
func (d *database) create(ctx context.Context, history, name string, data []byte) error {
	point := influx.Point{
		Measurement: measurement, Tags: map[string]string{"history": history}, Time: timeOf(name),
		Fields: map[string]any{"key": history, "file": name, "record": base64.StdEncoding.EncodeToString(pack(data))},
	}
	err := d.client.Write(ctx, d.bucket, point)
	if errors.Is(err, influx.ErrNoBucket) {
		if _, err := d.client.EnsureBucket(ctx, d.bucket, 0); err != nil {
			return err
		}
		err = d.client.Write(ctx, d.bucket, point)
	}
	if err != nil {
		return err
	}
	// Otherwise every read would take the bucket for an empty one.
	if _, err := d.client.Query(ctx, d.bucket, `SELECT "key" FROM `+measurement+` LIMIT 1`); errors.Is(err, influx.ErrNoBucket) {
		return fmt.Errorf("the record was written, but cannot be read back: %w; give the bucket a DBRP mapping under its own name", err)
	}
	return nil
}

func (d *database) remove(ctx context.Context, history string, names []string) error {
	for batch := range slices.Chunk(names, deletesPerQuery) {
		var statements []string
		for _, name := range batch {
			statements = append(statements, fmt.Sprintf(`DELETE%s AND time = %d`, ofHistory(history), timeOf(name).UnixNano()))
		}
		if _, err := d.query(ctx, strings.Join(statements, "; ")); err != nil {
			return err
		}
	}
	return nil
}
