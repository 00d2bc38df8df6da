package e2e_test

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"testing"

	"gitlab.com/cperf/cperf/tools/entry"
	"gitlab.com/cperf/cperf/tools/internal/adapter/gitcrypt"
	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/internal/testenv"
)

// encryptedTrial returns an unlocked repository whose files *.secret* are encrypted, and its key.
func encryptedTrial(t *testing.T) (r *trial, key string) {
	t.Helper()
	testenv.Tool(t, "git-crypt")
	r = newTrial(t)
	r.write(".gitattributes", "*.secret* filter=git-crypt diff=git-crypt\n")
	r.git("init", "--quiet", "--initial-branch=main")
	r.git("crypt", "init")
	r.git("crypt", "export-key", filepath.Join(r.home, "key"))
	content, err := os.ReadFile(filepath.Join(r.home, "key"))
	if err != nil {
		t.Fatal(err)
	}
	key = base64.StdEncoding.EncodeToString(content)
	r.env = append(r.env, "KEY="+key)
	return r, key
}

func TestEncryptedFilesReachBothSidesAndNoArtifact(t *testing.T) {
	t.Parallel()
	r, key := encryptedTrial(t)
	r.services(`
  app:
    <<: *subject
    command: [serve]
    ports: ["8080:8080"]
    env_file: app.secret.env
    secrets: [db]
    volumes: ["../../conf:/conf:ro"]
secrets:
  db: {file: db.secret}
`)
	r.write("performance-test/setup/app.secret.env", "TOKEN=token-of-base\nPIN=123456\nSORT=duration\n")
	r.write("performance-test/setup/db.secret", "database-pass")
	r.write("conf/app.secret.yml", "api:\n  key: mounted-value\n")
	r.write("performance-test/users.secret.json", `[{"login": "ann-the-user"}]`)
	r.write(scriptsDir+"login.js", `import http from 'k6/http';
const users = JSON.parse(open('../users.secret.json'));
const get = (path) => http.get(__ENV.BASE_URL + path).body;
export const options = {scenarios: {s: {executor: 'constant-arrival-rate', rate: 5, duration: '1s', preAllocatedVUs: 3}}};
export default function () {
  const mounted = get('/read?/conf/app.secret.yml').split('key: ')[1].trim();
  const all = [get('/env?TOKEN'), get('/env?PIN'), get('/read?/run/secrets/db'), mounted, users[0].login];
  get('/?' + all.join('&'));
  console.log('<<' + all.join(' ') + ' ' + all.map((text) => text.length) + ' ' + __ENV.KEY + ' [' + get('/env?KEY') + ']>>');
}
`)
	r.write(cperfYML, shortComparison)
	base := r.commit()
	r.write("performance-test/setup/app.secret.env", "TOKEN=the-token-of-head\nPIN=123456\n")
	r.commit()
	r.cloneShallow()

	run := r.run(0, "--git-crypt-key", "KEY", "--base-ref", base)
	run.measured("login", artifact.Base)
	run.measured("login", artifact.Head)
	const masked = "[MASKED] [MASKED] [MASKED] [MASKED] [MASKED] "
	run.wantShown(masked+"13,6,13,13,12 undefined []", masked+"17,6,13,13,12 undefined []")
	run.wantNowhere(key, "token-of", "&123456", "database-pass", "mounted-value", "ann-the-user")
	if locked := gitcrypt.Locked(r.dir); len(locked) != 4 || r.git("status", "--porcelain") != "" {
		t.Errorf("the project was changed; still encrypted: %v", locked)
	}
}

func TestEncryptedFilesNeedTheRightKeyAndNoClone(t *testing.T) {
	t.Parallel()
	r, _ := encryptedTrial(t)
	_, other := encryptedTrial(t)
	r.env = append(r.env, "OTHER="+other)
	r.write(cperfYML, subjectCommand)
	r.write("performance-test/token.secret", "token-value")
	r.script("login", "iterations: 1", "get('/'); show(token + ' ' + token.length); }\nconst token = open('../token.secret'); {")
	r.commit()
	// In the owner's unlocked clone there is nothing to decrypt, and as much to mask.
	r.run(0, "--git-crypt-key", "KEY").wantShown("[MASKED] 11")

	r.cloneShallow()
	if err := os.RemoveAll(filepath.Join(r.dir, ".git")); err != nil {
		t.Fatal(err)
	}
	r.run(0, "--git-crypt-key", "KEY").wantShown("[MASKED] 11")
	r.run(entry.ExitBadInput, "--git-crypt-key", "OTHER").wantNotMeasured("performance-test/token.secret", "the wrong key")
	r.run(entry.ExitBadInput, "--git-crypt-later").wantNotMeasured("without the git-crypt key")
}
