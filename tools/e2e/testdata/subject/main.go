// Command subject is the component that the tests of cperf run start. Each
// argument is a step, and the steps run in order:
//
//	sleep=1s  print=TEXT  exit=3  get=URL  need=PATH  write=PATH  wait=:PORT  serve
//
// It serves on each port in $PORT, and logs every request but cperf's probes.
package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

func main() {
	log.SetFlags(0)
	for _, step := range os.Args[1:] {
		switch verb, value, _ := strings.Cut(step, "="); verb {
		case "sleep":
			time.Sleep(must(time.ParseDuration(value)))
		case "print":
			fmt.Println(os.ExpandEnv(value))
		case "exit":
			os.Exit(must(strconv.Atoi(value)))
		case "get":
			fetch(os.ExpandEnv(value))
		case "need":
			must(os.Stat(value))
		case "write":
			must(0, os.WriteFile(value, []byte("written"), 0o644))
		case "wait":
			answerOnce(value)
		case "serve":
			serve()
		default:
			log.Fatalf("unknown step %q", step)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// fetch waits for a neighbour that is still starting.
func fetch(url string) []byte {
	for tries := 0; ; tries++ {
		response, err := http.Get(url)
		if err == nil {
			defer response.Body.Close()
			return must(io.ReadAll(response.Body))
		} else if tries == 600 {
			log.Fatal(err)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func answerOnce(address string) {
	conn := must(must(net.Listen("tcp", address)).Accept())
	must(http.ReadRequest(bufio.NewReader(conn)))
	must(io.WriteString(conn, "HTTP/1.1 204 No Content\r\n\r\n"))
}

func serve() {
	mux := routes()
	// Until it has been probed $REFUSALS times, it answers all with $REFUSAL_STATUS.
	var refusals atomic.Int64
	refusals.Store(must(strconv.ParseInt(cmp.Or(os.Getenv("REFUSALS"), "0"), 10, 64)))
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		left := refusals.Load()
		if r.UserAgent() != "cperf-readiness" {
			log.Printf("request %s", r.RequestURI)
		} else if r.URL.Path == cmp.Or(os.Getenv("PROBE_PATH"), "/") {
			refusals.Add(-1)
		}
		if left > 0 {
			w.WriteHeader(must(strconv.Atoi(cmp.Or(os.Getenv("REFUSAL_STATUS"), "503"))))
			return
		}
		mux.ServeHTTP(w, r)
	})
	for port := range strings.SplitSeq(cmp.Or(os.Getenv("PORT"), "8080"), ",") {
		go func() { log.Fatal(http.ListenAndServe(":"+port, handler)) }()
	}
	log.Print("listening")
	select {}
}

// audit is what a profile should blame where $AUDIT is set.
//
//go:noinline
func audit() int {
	if os.Getenv("AUDIT") == "" {
		return 0
	}
	return count(3_000_000)
}

//go:noinline
func count(n int) (digits int) {
	for i := 0; i < n; i += 10 {
		digits += len(strconv.AppendInt(make([]byte, 0, 20), int64(i), 10))
	}
	return digits
}

func routes() *http.ServeMux {
	mux := http.NewServeMux()
	answer := func(path string, text func(argument string) string) {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, text(r.URL.RawQuery)) })
	}
	answer("/", func(string) string { return "ok" })
	answer("/env", os.Getenv)
	answer("/work", func(string) string { return fmt.Sprint(count(300_000), audit()) })
	answer("/args", func(string) string { return strings.Join(os.Args[1:], " ") })
	answer("/read", func(path string) string { return string(must(os.ReadFile(path))) })
	answer("/fetch", func(url string) string { return string(fetch(url)) })
	mux.HandleFunc("/port", func(w http.ResponseWriter, r *http.Request) {
		address := fmt.Sprint(r.Context().Value(http.LocalAddrContextKey))
		fmt.Fprint(w, address[strings.LastIndex(address, ":")+1:])
	})
	mux.HandleFunc("/new", func(w http.ResponseWriter, r *http.Request) {
		if os.Getenv("VERSION") != "new" {
			http.NotFound(w, r)
		}
	})

	var mu sync.Mutex
	var items []string
	answer("/items", func(add string) string {
		mu.Lock()
		defer mu.Unlock()
		if add != "" {
			items = append(items, add)
		}
		return strings.Join(items, ",")
	})
	answer("/die", func(string) string {
		log.Print("last words")
		os.Exit(7)
		return ""
	})
	answer("/hoard", func(string) string {
		log.Print("last words")
		var hoard []string
		for range 256 {
			hoard = append(hoard, strings.Repeat("x", 1<<20))
		}
		return strconv.Itoa(len(hoard))
	})
	return mux
}
