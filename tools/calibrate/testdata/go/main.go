// The Go service that `make calibrate` measures. Each request does a fixed
// amount of work, and variables add the slowdowns that cperf should find.
package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"log"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"
)

// baseUnits of work cost about 1.5 ms of CPU; HTTP adds the rest.
const baseUnits = 245

var (
	units      = int(math.Round(baseUnits * setting("WORK_SCALE", 1) * (1 + setting("EXTRA_WORK_PCT", 0)/100)))
	sleepMs    = setting("SLEEP_MS", 0)
	slowPct    = setting("SLOW_PCT", 0)
	slowFactor = setting("SLOW_FACTOR", 3)
	errorPct   = setting("ERROR_PCT", 0)
	auditUnits = int(baseUnits * setting("AUDIT_PCT", 0) / 100)
	padding    = make([]byte, int(setting("PADDING_BYTES", 0)))
	leakBytes  = int(setting("LEAK_BYTES", 0))

	leakMu sync.Mutex
	leaked [][]byte
)

func main() {
	time.Sleep(time.Duration(setting("START_S", 0) * float64(time.Second)))
	http.HandleFunc("GET /{$}", func(http.ResponseWriter, *http.Request) {})
	http.HandleFunc("GET /work", serve)
	log.Fatal(http.ListenAndServe(":"+cmp.Or(os.Getenv("PORT"), "8080"), nil))
}

func serve(w http.ResponseWriter, _ *http.Request) {
	last, err := work(units)
	audit()
	if leakBytes > 0 {
		leakMu.Lock()
		leaked = append(leaked, bytes.Repeat([]byte{1}, leakBytes))
		leakMu.Unlock()
	}
	pause := sleepMs
	if rand.Float64()*100 < slowPct {
		pause *= slowFactor
	}
	time.Sleep(time.Duration(pause * float64(time.Millisecond)))
	if err != nil || rand.Float64()*100 < errorPct {
		w.WriteHeader(http.StatusInternalServerError)
	}
	_, _ = w.Write(append(last, padding...))
}

// audit is the function that a profile should name.
//
//go:noinline
func audit() { _, _ = work(auditUnits) }

type record struct {
	ID    int      `json:"id"`
	Name  string   `json:"name"`
	Tags  []string `json:"tags"`
	Price float64  `json:"price"`
}

// work encodes, hashes and decodes one record for each unit.
func work(units int) (encoded []byte, err error) {
	item := record{Tags: []string{"new", "sale", "outdoor"}}
	for i := range units {
		item.ID, item.Name = i, "item-"+strconv.Itoa(i)
		if encoded, err = json.Marshal(item); err != nil {
			return nil, err
		}
		item = record{}
		if err = json.Unmarshal(encoded, &item); err != nil {
			return nil, err
		}
		item.Price = float64(sha256.Sum256(encoded)[0]) / 4
	}
	return encoded, nil
}

func setting(name string, fallback float64) float64 {
	text := os.Getenv(name)
	if text == "" {
		return fallback
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		log.Fatalf("%s: %v", name, err)
	}
	return value
}
