package provisioner

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"golang.org/x/crypto/ssh"
)

func keyPath(hostsPath string) string { return strings.TrimSuffix(hostsPath, ".json") + ".key" }

// writeKey makes the run's key, and returns its public half.
func writeKey(path string) (string, error) {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return "", err
	}
	signer, signerErr := ssh.NewSignerFromKey(private)
	block, blockErr := ssh.MarshalPrivateKey(private, "cperf")
	if err := errors.Join(signerErr, blockErr, os.MkdirAll(filepath.Dir(path), 0o755)); err != nil {
		return "", err
	}
	// Not renameio.WriteFile, which keeps an old file's mode.
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Cleanup() }()
	if err := pem.Encode(file, block); err != nil {
		return "", err
	}
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(signer.PublicKey()))), file.CloseAtomicallyReplace()
}
