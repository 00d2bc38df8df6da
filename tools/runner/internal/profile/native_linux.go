package profile

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// samplePeriod is of CPU time, and no divisor of a timer's.
	samplePeriod = 499 * time.Microsecond
	ringPages    = 8
	drainPause   = 10 * time.Millisecond
	mostThreads  = 128
)

// recordNative has the kernel sample each thread's stack in user space, by its frame pointers.
func recordNative(ctx context.Context, r Request, pid int) ([]stack, error) {
	threads, err := os.ReadDir(procFile(pid, "task"))
	if err != nil {
		return nil, err
	}
	var rings []*ring
	for _, thread := range threads[:min(len(threads), mostThreads)] {
		id, _ := strconv.Atoi(thread.Name()) // the kernel wrote it
		opened, err := openRing(id)
		if errors.Is(err, unix.ESRCH) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", NoPerfEvents, err)
		}
		defer opened.close()
		rings = append(rings, opened)
	}
	chains := map[string]int64{}
	for deadline := time.Now().Add(r.Duration); time.Now().Before(deadline) && ctx.Err() == nil; {
		time.Sleep(drainPause)
		for _, ring := range rings {
			ring.drain(chains)
		}
	}
	names, err := newSymbols(pid)
	if err != nil {
		return nil, err
	}
	var stacks []stack
	for chain, samples := range chains {
		s := stack{samples: samples}
		for word := range slices.Chunk([]byte(chain), 8) {
			// But for the innermost, an address is that of the instruction after a call.
			if function, known := names.at(binary.NativeEndian.Uint64(word) - uint64(min(len(s.frames), 1))); known {
				s.frames = append(s.frames, function)
			}
		}
		slices.Reverse(s.frames)
		stacks = append(stacks, s)
	}
	return stacks, nil
}

// ring is the memory in which the kernel leaves one thread's samples: see perf_event_open(2).
type ring struct {
	fd     int
	memory []byte
}

func openRing(thread int) (*ring, error) {
	attr := unix.PerfEventAttr{
		Type: unix.PERF_TYPE_SOFTWARE, Config: unix.PERF_COUNT_SW_CPU_CLOCK, Size: uint32(unsafe.Sizeof(unix.PerfEventAttr{})),
		Sample: uint64(samplePeriod), Sample_type: unix.PERF_SAMPLE_CALLCHAIN,
		Bits: unix.PerfBitExcludeKernel | unix.PerfBitExcludeHv | unix.PerfBitExcludeCallchainKernel,
	}
	fd, err := unix.PerfEventOpen(&attr, thread, -1, -1, unix.PERF_FLAG_FD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	memory, err := unix.Mmap(fd, 0, (1+ringPages)*os.Getpagesize(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	return &ring{fd, memory}, nil
}

// drain counts each chain of addresses, the innermost first.
func (r *ring) drain(chains map[string]int64) {
	const headerBytes, countBytes = 8, 8
	page, data := (*unix.PerfEventMmapPage)(unsafe.Pointer(&r.memory[0])), r.memory[os.Getpagesize():]
	head := atomic.LoadUint64(&page.Data_head)
	records := make([]byte, head-page.Data_tail)
	copy(records[copy(records, data[page.Data_tail%uint64(len(data)):]):], data)
	atomic.StoreUint64(&page.Data_tail, head)
	for len(records) >= headerBytes {
		size := int(binary.NativeEndian.Uint16(records[6:]))
		if binary.NativeEndian.Uint32(records) == unix.PERF_RECORD_SAMPLE {
			chains[string(records[headerBytes+countBytes:size])]++
		}
		records = records[size:]
	}
}

func (r *ring) close() {
	_, _ = unix.Munmap(r.memory), unix.Close(r.fd) // neither fails on what was opened
}
