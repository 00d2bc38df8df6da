package e2e_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/process"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// proxiedHost is 127.0.0.1 to the proxy. Go takes it for a name, and so does not pass the proxy by.
const proxiedHost = "127.1"

// privateSite serves HTTPS under an authority of its own, which the job is told to trust.
func (r *trial) privateSite(handler http.HandlerFunc) (url string) {
	r.t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		r.t.Fatal(err)
	}
	own := &x509.Certificate{
		DNSNames: []string{proxiedHost}, IPAddresses: []net.IP{{127, 0, 0, 1}},
		NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	own.Subject.CommonName = "Example Corp"
	der, err := x509.CreateCertificate(rand.Reader, own, own, key.Public(), key)
	if err != nil {
		r.t.Fatal(err)
	}
	site := httptest.NewUnstartedServer(handler)
	site.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}
	site.StartTLS()
	r.t.Cleanup(site.Close)
	r.write("../authority.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})))
	r.env = append(r.env, "SSL_CERT_FILE="+filepath.Join(r.home, "authority.pem"))
	return strings.Replace(site.URL, "127.0.0.1", proxiedHost, 1)
}

func freePort(t *testing.T) int {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

// proxy starts Tinyproxy with a login, and names it to the job.
func (r *trial) proxy(password string) (log string) {
	r.t.Helper()
	port, log := freePort(r.t), filepath.Join(r.home, "proxy.log")
	r.write("../proxy.conf", fmt.Sprintf("Listen 127.0.0.1\nPort %d\nTimeout 600\nBasicAuth job %s\nLogFile %q\n", port, password, log))
	server, err := process.Start(process.Spec{Args: []string{testenv.Tool(r.t, "tinyproxy"), "-d", "-c", filepath.Join(r.home, "proxy.conf")}})
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { server.Stop(0) })
	address := fmt.Sprintf("http://job:%s@127.0.0.1:%d", password, port)
	r.env = append(r.env, "HTTPS_PROXY="+address, "HTTP_PROXY="+address)
	return log
}

func TestBuildsAndImportsGoThroughTheProxyAndTheLoadDoesNot(t *testing.T) {
	t.Parallel()
	const password = "password-of-the-proxy"
	r := newTrial(t)
	log := r.proxy(password)
	var builds, imports atomic.Int32
	site := r.privateSite(func(w http.ResponseWriter, request *http.Request) {
		map[string]*atomic.Int32{"/dependency": &builds, "/lib.js": &imports}[request.URL.Path].Add(1)
		fmt.Fprint(w, "export const word = 'fetched';")
	})
	r.write("build.sh", "echo via $HTTPS_PROXY; curl --fail --silent --show-error "+site+"/dependency")
	r.write(cperfYML, shortComparison+"target: {build: sh build.sh, command: [<subject>, serve]}\n")
	r.script("load", "vus: 1, duration: '1h'", "get('/'); if (__ITER === 0) show(word + ', proxy ' + __ENV.HTTP_PROXY); sleep(0.02);")
	r.write(scriptsDir+"load.js", "import { word } from '"+site+"/lib.js';\n"+string(mustRead(t, r.dir, scriptsDir, "load.js")))
	base := r.commit()
	r.write("change", "")

	run := r.run(entry.ExitOK, "--base-ref", base)
	run.wantCompared("load", "fetched, proxy undefined", "fetched, proxy undefined")
	run.wantNowhere(password)
	passed, err := os.ReadFile(log)
	if err != nil {
		t.Fatal(err)
	}
	// Once to validate the script, and once for all launches.
	if builds.Load() != 2 || imports.Load() > 3 {
		t.Errorf("%d builds and %d imports", builds.Load(), imports.Load())
	}
	if got := strings.Count(string(passed), "Request (file descriptor"); got != int(builds.Load()+imports.Load()) {
		t.Errorf("the proxy saw %d requests:\n%s", got, passed)
	}
}
