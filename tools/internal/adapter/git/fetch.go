package git

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/retry"
)

const (
	fetchTimeout = 5 * time.Minute
	// With the pauses in retry, this many tries outlast an outage of about 15 s.
	fetchTries = 5
	// searchDepth is how far a shallow clone is deepened to find HEAD~3 or a short SHA.
	searchDepth = 200
)

// inHistory matches the refs that a server cannot be asked for by name.
var inHistory = regexp.MustCompile(`[~^]|^[0-9a-f]{7,39}$`)

// temporaryFault matches what git, curl and ssh say of a server or a network that may recover.
var temporaryFault = regexp.MustCompile(`(?i)(error:|HTTP|status|code) (5\d\d|408|429)|could not resolve|temporar|timed out|too slow|` +
	`connection (refused|reset|closed)|(failed|couldn't|could not) (to )?connect|unreachable|empty reply|early EOF|unexpected disconnect|hung up|` +
	`RPC failed|recv failure|transfer closed|handshake|non-properly terminated|unable to handle this request|shallow(\.lock| file has changed)`)

// firstPause is the time before the second try.
var firstPause = time.Second

// Fetch returns the full SHA of a branch, tag or commit, and fetches it from
// origin if the clone lacks it. A shallow clone stays shallow, a full one full.
func Fetch(ctx context.Context, dir, ref string) (sha string, err error) {
	if ref == "" || strings.ContainsAny(ref[:1], "-+") || strings.ContainsAny(ref, ":*") {
		return "", fmt.Errorf("%q is not a branch, tag or commit", ref)
	}
	for _, name := range []string{ref, "refs/remotes/origin/" + ref} {
		if sha, err := resolve(ctx, dir, name); err == nil {
			return sha, nil
		}
	}
	if _, err := run(ctx, dir, "rev-parse", "--git-dir"); err != nil {
		return "", fmt.Errorf("find %q: %w", ref, err)
	}
	if _, err := run(ctx, dir, "config", "remote.origin.url"); err != nil {
		return "", fmt.Errorf("the repository has no %q, and no origin to fetch it from", ref)
	}
	var depth []string
	if shallow(ctx, dir) {
		depth = []string{"--depth=1"}
	}
	if err = fetch(ctx, dir, strings.TrimPrefix(ref, "origin/"), depth...); err == nil {
		return resolve(ctx, dir, "FETCH_HEAD")
	}
	if depth != nil && inHistory.MatchString(ref) && !IsTemporary(err) {
		if sha, found := searchHistory(ctx, dir, ref); found {
			return sha, nil
		}
	}
	return "", fmt.Errorf("fetch %q from origin: %w", ref, err)
}

func searchHistory(ctx context.Context, dir, ref string) (string, bool) {
	head, err := resolve(ctx, dir, "HEAD")
	if err != nil || fetch(ctx, dir, head, "--deepen="+strconv.Itoa(searchDepth)) != nil {
		return "", false
	}
	sha, err := resolve(ctx, dir, ref)
	return sha, err == nil
}

// Ancestors returns up to n first-parent ancestors of a commit, nearest first
// and without the commit itself. It deepens a shallow clone to find them; if
// origin cannot be reached, it returns those that the clone has.
func Ancestors(ctx context.Context, dir, sha string, n int) ([]string, error) {
	list := func() ([]string, error) {
		out, err := run(ctx, dir, "rev-list", "--first-parent", "--skip=1", "--max-count="+strconv.Itoa(n), "--end-of-options", sha, "--")
		if err != nil {
			return nil, fmt.Errorf("list the ancestors of %s: %w", sha, err)
		}
		return strings.Fields(out), nil
	}
	found, err := list()
	if err == nil && len(found) < n && shallow(ctx, dir) && fetch(ctx, dir, sha, "--depth="+strconv.Itoa(n+1)) == nil {
		return list()
	}
	return found, err
}

func shallow(ctx context.Context, dir string) bool {
	answer, _ := run(ctx, dir, "rev-parse", "--is-shallow-repository")
	return answer == "true"
}

func fetch(ctx context.Context, dir, ref string, options ...string) error {
	return runWithRetries(ctx, fetchCall(dir, ref, options...))
}

func fetchCall(dir, ref string, options ...string) call {
	command := []string{
		// A transfer that stalls for a minute is given up, and tried again.
		"-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=60",
		"-c", "gc.auto=0", "-c", "maintenance.auto=false", "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--refmap=",
	}
	return call{dir: dir, timeout: fetchTimeout, args: slices.Concat(command, options, []string{"--", "origin", ref})}
}

// runWithRetries repeats a call to a server while its fault may pass.
func runWithRetries(ctx context.Context, c call) error {
	err := retry.Policy{First: firstPause, Longest: time.Minute, Tries: fetchTries, Within: fetchTimeout}.Do(ctx, func() error {
		_, err := c.run(ctx)
		if IsTemporary(err) {
			return retry.Again(err)
		}
		return err
	})
	if IsTemporary(err) {
		return fmt.Errorf("%w; run again once the git server answers", err)
	}
	return err
}

// refusal matches a server's final word, which git may follow with a broken connection.
var refusal = regexp.MustCompile(`(error:|HTTP) 40[134]|not our ref|unadvertised object|couldn't find remote ref|Permission denied|certificate`)

// IsTemporary reports whether a fetch failed for a fault of the server or the network that may pass.
func IsTemporary(err error) bool {
	failed, ok := errors.AsType[failure](err)
	return ok && temporaryFault.MatchString(failed.stderr) && !refusal.MatchString(failed.stderr)
}
