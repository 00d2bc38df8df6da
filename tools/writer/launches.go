package writer

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/measure/summary"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/bounded"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/textfile"
)

// shortestCPUInterval keeps the clock's tick from making a spike of a launch's last sample.
const shortestCPUInterval = 200 * time.Millisecond

func (s *sender) sendLaunches() (unread cli.Problems) {
	for _, test := range s.run.Tests {
		for _, launch := range test.Launches {
			own := tags{"test": test.Name, "variant": launch.Variant}
			for i, name := range launch.Samples {
				generator := with(own, tags{"generator": strconv.Itoa(i + 1)})
				unread = append(unread, s.read(name, func(r io.Reader) error {
					return summary.Seconds(r, func(second summary.Second) {
						second.Time = second.Time.Add(-launch.ClockOffset(i))
						s.sendSecond(second, generator)
					})
				})...)
			}
			if launch.Resources != "" {
				unread = append(unread, s.read(launch.Resources, func(r io.Reader) error { return s.sendResources(r, own) })...)
			}
		}
	}
	return unread
}

// read opens a file of the run, and none outside it: artifacts may be a stranger's.
func (s *sender) read(name string, send func(io.Reader) error) cli.Problems {
	if s.out.Err() != nil {
		return nil
	}
	file, err := os.OpenInRoot(s.runDir, name)
	if err == nil {
		defer file.Close()
		err = send(file)
	}
	if err == nil {
		return nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return cli.Problems{{File: filepath.Join(s.runDir, name), Cause: err.Error(), Remedy: "all else was sent, so restore this file and send again"}}
}

func (s *sender) sendSecond(second summary.Second, own tags) {
	values := fields{"requests": float64(second.Requests), "failed": float64(second.Failed), "vus": second.VUs}
	s.add("cperf_second", second.Time, own, withLatency(values, second.TTFB, second.Duration))
	for _, name := range slices.Sorted(maps.Keys(second.Custom)) {
		if samples := second.Custom[name]; s.admits(name) {
			s.add("cperf_metric_second", second.Time, with(own, tags{"metric": name}), fields{
				"samples": samples.Count(), "sum": samples.Sum(), "avg": samples.Sum() / samples.Count(),
				"min": samples.Min(), "med": samples.Quantile(0.5), "p90": samples.Quantile(0.9), "max": samples.Max(),
			})
		}
	}
}

// sendResources uses the names and the types of Telegraf's docker input, so that
// both can write to one bucket. A container goes by its service, whose name lasts.
func (s *sender) sendResources(r io.Reader, own tags) error {
	previous := map[string]artifact.ResourceSample{}
	for decoder := bounded.NewJSONStream(textfile.Decode(r)); ; {
		var sample artifact.ResourceSample
		if err := decoder.Decode(&sample); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		add := func(measurement string, total tags, values fields) {
			if len(values) > 0 {
				s.add(measurement, sample.Time, with(with(own, total), tags{"container_name": sample.Service}), values)
			}
		}
		cpu := integers(map[string]*uint64{"usage_total": sample.CPUNs})
		if sample.CPUNs != nil {
			before, known := previous[sample.Service]
			if elapsed := sample.Time.Sub(before.Time); known && elapsed >= shortestCPUInterval && *sample.CPUNs >= *before.CPUNs {
				cpu["usage_percent"] = 100 * float64(*sample.CPUNs-*before.CPUNs) / float64(elapsed)
			}
			previous[sample.Service] = sample
		}
		add("docker_container_cpu", tags{"cpu": "cpu-total"}, cpu)
		add("docker_container_mem", nil, integers(map[string]*uint64{"usage": sample.MemoryBytes}))
		add("docker_container_net", tags{"network": "total"}, integers(map[string]*uint64{"rx_bytes": sample.NetRxBytes, "tx_bytes": sample.NetTxBytes}))
		add("docker_container_blkio", tags{"device": "total"}, integers(map[string]*uint64{
			"io_service_bytes_recursive_read": sample.DiskReadBytes, "io_service_bytes_recursive_write": sample.DiskWriteBytes,
		}))
	}
}

func integers(counters map[string]*uint64) fields {
	values := fields{}
	for key, counter := range counters {
		if counter != nil {
			values[key] = int64(*counter)
		}
	}
	return values
}
