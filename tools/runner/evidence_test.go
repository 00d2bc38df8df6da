package runner

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/docker"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
)

// hang holds a request until its client or its server has gone.
func hang(i *instance, r *http.Request) {
	select {
	case <-r.Context().Done():
	case <-i.stopped:
	}
}

func fail(i *instance, err error) { i.fault.Store(&err) }

// faults each befall a request, which is the nth since the fault began.
var faults = map[string]func(i *instance, n int64, w http.ResponseWriter, r *http.Request) (answered bool){
	"a hang": func(i *instance, n int64, _ http.ResponseWriter, r *http.Request) bool {
		if n < 3 {
			hang(i, r)
		}
		return n < 3
	},
	"a stall": func(i *instance, n int64, w http.ResponseWriter, r *http.Request) bool {
		if n < 3 {
			fmt.Fprint(w, "the")
			w.(http.Flusher).Flush()
			hang(i, r)
		}
		return n < 3
	},
	"a reset connection": func(_ *instance, n int64, _ http.ResponseWriter, _ *http.Request) bool {
		if n < 20 {
			panic(http.ErrAbortHandler)
		}
		return false
	},
	"a wrong body": func(*instance, int64, http.ResponseWriter, *http.Request) bool { return true },
	"a death": func(i *instance, _ int64, _ http.ResponseWriter, _ *http.Request) bool {
		fail(i, errors.New("the command ended"))
		panic(http.ErrAbortHandler)
	},
	"a restart": func(i *instance, _ int64, _ http.ResponseWriter, _ *http.Request) bool {
		fail(i, errors.New(`service "db" restarted`))
		return false
	},
	"a lost engine": func(i *instance, _ int64, _ http.ResponseWriter, _ *http.Request) bool {
		fail(i, docker.ErrNoAnswer)
		return false
	},
}

func TestNoFaultLetsASlowerHeadPass(t *testing.T) {
	t.Parallel()
	tests := map[string]func(*testing.T){}
	// Without a fault, the comparison ends after three rounds of about 25 requests.
	for moment, from := range map[string]int64{"at the start": 1, "in the middle": 35, "at the end": 68} {
		for _, side := range []string{artifact.Base, artifact.Head} {
			for name, fault := range faults {
				tests[fmt.Sprint(name, " on ", side, " ", moment)] = func(t *testing.T) {
					o := rig{
						options: steady, body: "check(get('/'), {'lists products': (r) => r.body === 'the products'});",
						pacing: artifact.Pacing{Budget: 5 * time.Second, Warmup: new(time.Duration(0))},
						serve: func(i *instance, w http.ResponseWriter, r *http.Request) {
							n := i.requests.Load() - from
							if i.head != (side == artifact.Head) || i.start > 1 || n < 0 || !fault(i, n, w, r) {
								wait(40*ms, 120*ms)(i, w, r)
							}
						},
					}.run(t)
					if o.Passed || o.Green || o.code == entry.ExitOK {
						t.Errorf("it passed: %s", o.Headline)
					}
				}
			}
		}
	}
	runAtOnce(t, tests)
}

func TestAPassIsEarned(t *testing.T) {
	t.Parallel()
	same := wait(30*ms, 30*ms)
	oneIn := func(n int64) func(*instance, http.ResponseWriter, *http.Request) {
		return func(i *instance, w http.ResponseWriter, r *http.Request) {
			if i.head && i.requests.Load()%n == 0 {
				hang(i, r)
			}
			same(i, w, r)
		}
	}
	baseDies := func(i *instance, w http.ResponseWriter, r *http.Request) {
		if same(i, w, r); !i.head {
			fail(i, errors.New("out of file handles"))
		}
	}
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(elsewhere.Close)
	runAtOnce(t, map[string]func(*testing.T){
		"unanswered requests fail a comparison": func(t *testing.T) {
			if o := (rig{options: steady, body: "get('/');", serve: oneIn(8)}).run(t); o.Passed || o.head.Unanswered == 0 || !strings.Contains(o.Headline, "never answered") {
				t.Errorf("%d unanswered: %s", o.head.Unanswered, o.Headline)
			}
		},
		"unanswered requests fail a plain run": func(t *testing.T) {
			rig{
				options: "scenarios: {load: {executor: 'constant-arrival-rate', rate: 10, duration: '4s', preAllocatedVUs: 10, gracefulStop: '3s'}}",
				body:    "get('/');", serve: oneIn(5), alone: true,
			}.run(t).want(entry.ExitGate).wantHeadline("http_req_failed")
		},
		"the end of a healthy run is not held against it": func(t *testing.T) {
			o := rig{
				options: "scenarios: {load: {executor: 'constant-vus', vus: 3, duration: '3s', gracefulStop: '0s'}}", body: "get('/');", serve: same, alone: true,
			}.run(t).want(entry.ExitOK)
			if *o.head.SuccessRate != 1 {
				t.Errorf("the success rate is %v", *o.head.SuccessRate)
			}
		},
		"journeys that are cut do not pass in silence": func(t *testing.T) {
			o := rig{
				options: "scenarios: {load: {executor: 'constant-vus', vus: 3, duration: '2s', gracefulStop: '0s'}}",
				body:    "get('/'); sleep(30); get('/pay');", serve: same, alone: true,
			}.run(t).want(entry.ExitOK)
			if o.wantHeadline("3 of 3 iterations were cut short"); o.Green {
				t.Error("it is green")
			}
		},
		"a check that only head fails": func(t *testing.T) {
			o := rig{
				options: steady, body: "check(get('/'), {'lists products': (r) => r.body === 'the products'});",
				serve: func(i *instance, w http.ResponseWriter, r *http.Request) {
					if !i.head {
						same(i, w, r)
					}
				},
			}.run(t).want(entry.ExitGate)
			if o.wantHeadline("fails a check that base passes: lists products"); o.Verdict.Verdict != artifact.Inconclusive {
				t.Errorf("the verdict is %s", o.Verdict.Verdict)
			}
		},
		"a redirect is no gain": func(t *testing.T) {
			o := rig{options: steady, body: "get('/account');", serve: func(i *instance, w http.ResponseWriter, r *http.Request) {
				if !i.head {
					wait(200*ms, 0)(i, w, r)
				} else if r.URL.Path == "/account" {
					http.Redirect(w, r, "/login", http.StatusFound)
				}
			}}.run(t).want(entry.ExitOK)
			if o.wantHeadline("head redirects (302) 100% of GET /account"); o.Green || o.Verdict.Verdict != artifact.Inconclusive {
				t.Errorf("the verdict is %s", o.Verdict.Verdict)
			}
		},
		"an empty body is no gain": func(t *testing.T) {
			rig{options: steady, body: "get('/');", serve: func(i *instance, w http.ResponseWriter, _ *http.Request) {
				time.Sleep(pick(i, 200*ms, 0))
				fmt.Fprint(w, pick(i, strings.Repeat("x", 1000), ""))
			}}.run(t).want(entry.ExitOK).wantHeadline("needs a look: head's answers are", "smaller")
		},
		"a script that loads another server": func(t *testing.T) {
			rig{options: steady, body: "http.get('" + elsewhere.URL + "', {tags: {name: 'home'}});", serve: same}.
				run(t).want(entry.ExitNotMeasured).wantHeadline("the requests did not reach the component")
		},
		"404s, redirects, random picks and a second host on both sides": func(t *testing.T) {
			o := rig{
				top:     "http.setResponseCallback(http.expectedStatuses(200, 302, 404));",
				options: steady, body: "get(['/gone', '/moved', '/'][Math.floor(Math.random() * 3)]); http.batch(['" + elsewhere.URL + "', ['GET', __ENV.BASE_URL]]);",
				serve: func(i *instance, w http.ResponseWriter, r *http.Request) {
					switch time.Sleep(30 * ms); r.URL.Path {
					case "/gone":
						http.NotFound(w, r)
					case "/moved":
						http.Redirect(w, r, "/", http.StatusFound)
					}
				},
			}.runAlike(t).wantAllWell()
			if len(o.head.Names) != 4 {
				t.Errorf("the requests are %+v", o.head.Names)
			}
		},
		"a base that keeps dying": func(t *testing.T) {
			rig{options: steady, body: "get('/');", serve: baseDies, pacing: artifact.Pacing{Warmup: new(time.Minute), Budget: time.Minute}}.short().
				run(t).want(entry.ExitNotMeasured).wantHeadline("no comparison was made", "base was lost under load: out of file handles")
		},
		"the label lets a broken base be mended": func(t *testing.T) {
			r := rig{options: steady, body: "get('/');", serve: baseDies, pacing: artifact.Pacing{Warmup: new(time.Minute)}, labels: []string{artifact.DefaultAcceptLabel}}
			if o := r.short().run(t).want(entry.ExitOK); o.Green || !o.Accepted {
				t.Errorf("green: %v, accepted: %v", o.Green, o.Accepted)
			}
		},
		"a new endpoint beside old ones": func(t *testing.T) {
			o := rig{options: steady, body: "get('/old'); get('/new');", serve: func(i *instance, w http.ResponseWriter, r *http.Request) {
				if !i.head && r.URL.Path == "/new" {
					http.NotFound(w, r)
				} else {
					same(i, w, r)
				}
			}}.runAlike(t).want(entry.ExitOK)
			if o.wantHeadline("GET /new, where base answers 404"); o.Green || len(o.RequestFindings) == 0 {
				t.Errorf("green: %v, findings: %+v", o.Green, o.RequestFindings)
			}
		},
		"a death after the rounds changes no verdict": func(t *testing.T) {
			r := rig{options: steady, body: "get('/');", serve: wait(30*ms, 150*ms), pacing: artifact.Pacing{Budget: time.Minute, Profile: true}, killsProfiled: true}
			r.run(t).want(entry.ExitGate, "no profile was taken", "failed after the rounds").wantHeadline("regressed")
		},
		"one round is too few": func(t *testing.T) {
			r := rig{options: steady, body: "get('/');", serve: same, pacing: artifact.Pacing{AsWritten: true, Budget: time.Second}}
			r.short().run(t).want(entry.ExitNotMeasured, "raise the budget").wantHeadline("too few rounds")
		},
	})
}

// short is for a rig whose script runs whole at some point.
func (r rig) short() rig {
	r.options = strings.Replace(r.options, "'1m'", "'3s'", 1)
	return r
}
