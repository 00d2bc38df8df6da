package doctor

import (
	"cmp"
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io/fs"
	"net"
	"os"
	"runtime"

	"gitlab.com/cperf/cperf/tools/internal/adapter/git"
	"gitlab.com/cperf/cperf/tools/internal/format/ciconfig"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/process"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/proxy"
)

func (m *machine) pipeline(ctx context.Context) Finding {
	root, _ := git.Toplevel(ctx, m.flags.Folder)
	pipeline, err := ciconfig.Read(cmp.Or(root, m.flags.Folder), m.Getenv)
	if errors.Is(err, fs.ErrNotExist) {
		return found(Skipped, "the repository has no %s", pipeline.File)
	} else if err != nil {
		return explained(Warning, err)
	}
	switch problem, faulty := pipeline.Problem(); {
	case faulty:
		return found(Warning, "%s", problem.Cause).fix("%s", problem.Remedy)
	case pipeline.HasWorkflow:
		return found(OK, "workflow:rules choose its pipelines")
	case pipeline.Unseen != "":
		return found(Skipped, "its rules may be in %s, which is not read", pipeline.Unseen).fix("check that a merge request's pipeline holds your own tests")
	}
	return found(OK, "cperf's job joins the pipelines of the project's own")
}

func (m *machine) quota(context.Context) Finding {
	quota, cores := process.ReadQuota().Cores, runtime.NumCPU()
	if quota == 0 || quota >= float64(cores) {
		return found(OK, "none on the %d cores", cores)
	}
	return found(Warning, "%.3g of the %d cores, so cperf lowers the load, and throttling may add to latency", quota, cores).
		fix("give the job 2 cores or more, and no limit below its cores")
}

func (m *machine) proxy(ctx context.Context) Finding {
	address := proxy.Address(m.Getenv)
	if address == nil {
		return found(Skipped, "HTTPS_PROXY and HTTP_PROXY are not set")
	}
	host := net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), address.Scheme))
	connection, err := new(net.Dialer).DialContext(ctx, "tcp", host)
	if err != nil {
		return found(Failed, "%v", err).fix("correct HTTPS_PROXY and HTTP_PROXY, or unset them")
	}
	_ = connection.Close() // nothing was sent
	return found(OK, "%s answers; builds and remote imports go through it, and the load does not", host)
}

// authority checks the certificates that the job is given, as no server is named to try them on.
func (m *machine) authority(context.Context) Finding {
	for _, name := range []string{"CI_SERVER_TLS_CA_FILE", "SSL_CERT_FILE"} {
		if file := m.Getenv(name); file != "" {
			if text, err := os.ReadFile(file); err != nil || !x509.NewCertPool().AppendCertsFromPEM(text) {
				return found(Failed, "no certificate can be read from %s", file).fix("point %s at a PEM file, or unset it", name)
			}
		}
	}
	switch chain := m.Getenv("CI_SERVER_TLS_CA_FILE"); {
	case chain != "" && !publiclyTrusted(chain):
		return found(Warning, "GitLab's certificate is from a private authority, which cperf trusts but docker:dind does not").
			fix("have the runner mount it as /etc/docker/certs.d/REGISTRY/ca.crt, and for remote imports set SSL_CERT_FILE")
	case chain+m.Getenv("SSL_CERT_FILE") == "":
		return found(Skipped, "neither SSL_CERT_FILE nor CI_SERVER_TLS_CA_FILE is set")
	}
	return found(OK, "the given certificates can be read")
}

// publiclyTrusted reports whether the system's authorities vouch for a certificate of a runner's chain.
func publiclyTrusted(file string) bool {
	text, _ := os.ReadFile(file) // it has just been read
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			if _, err := certificate.Verify(x509.VerifyOptions{}); err == nil {
				return true
			}
		}
	}
	return false
}
