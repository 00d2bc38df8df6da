package gce

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/retry"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"
	"cloud.google.com/go/auth/credentials/externalaccount"
	"cloud.google.com/go/auth/httptransport"

	"gitlab.com/cperf/cperf/tools/internal/plumbing/cli"
	"gitlab.com/cperf/cperf/tools/internal/plumbing/textfile"
)

// IDTokenVariable holds the job's ID token, for Workload Identity Federation.
const IDTokenVariable = "CPERF_GCP_ID_TOKEN"

// Credentials lists the ways to sign in. The first that is set is used:
// Provider, File, Ambient.
type Credentials struct {
	// Provider is the workload identity provider that accepts IDToken.
	Provider, IDToken string
	// ServiceAccount is impersonated with the federated token, if it is set.
	ServiceAccount string
	// File is a service account's key or an external_account file.
	File string
	// Ambient allows Application Default Credentials, the metadata server included.
	Ambient bool
}

var (
	scopes         = []string{"https://www.googleapis.com/auth/cloud-platform"}
	providerName   = regexp.MustCompile(`^(?:(?:https:)?//iam\.googleapis\.com/)?(projects/\d+/locations/global/workloadIdentityPools/[-a-z0-9]+/providers/[-a-z0-9]+)$`)
	serviceAccount = regexp.MustCompile(`^[-\w.]+@[-\w.]+$`)
)

// authorize makes web send a token with each request.
func (c Credentials) authorize(ctx context.Context, web *http.Client) error {
	found, err := c.find(&http.Client{Transport: web.Transport, Timeout: callTimeout})
	if err != nil {
		return err
	}
	// The library's errors do not tell a refusal from an outage, so each gets a few tries.
	err = retry.Policy{First: 200 * time.Millisecond, Longest: time.Second, Tries: 3}.Do(ctx, func() error {
		if _, err := found.Token(ctx); err != nil {
			return retry.Again(err)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("sign in to Google Cloud: %w; see docs/central.md#credentials", err)
	}
	return httptransport.AddAuthorizationMiddleware(web, found)
}

func (c Credentials) find(web *http.Client) (*auth.Credentials, error) {
	options := &credentials.DetectOptions{Scopes: scopes, Client: web}
	switch {
	case c.Provider != "":
		return c.federated(web)
	case c.ServiceAccount != "":
		return nil, cli.BadInputf("--service-account is impersonated through Workload Identity Federation; give --workload-identity-provider too")
	case c.File != "":
		return fromFile(c.File, options)
	case c.Ambient:
		found, err := credentials.DetectDefault(options)
		if err != nil {
			return nil, cli.BadInputf("--ambient-credentials: %w", err)
		}
		return found, nil
	}
	return nil, cli.BadInputf("no credentials for Google Cloud; give --workload-identity-provider and $%s, "+
		"or --credentials FILE, or --ambient-credentials to use this machine's own", IDTokenVariable)
}

func (c Credentials) federated(web *http.Client) (*auth.Credentials, error) {
	provider := providerName.FindStringSubmatch(strings.TrimSpace(c.Provider))
	token := strings.TrimSpace(c.IDToken)
	switch {
	case provider == nil:
		return nil, cli.BadInputf("--workload-identity-provider %q is not a provider's name; write it as "+
			"projects/NUMBER/locations/global/workloadIdentityPools/POOL/providers/ID, with the project's number", c.Provider)
	case token == "":
		return nil, cli.BadInputf("$%s is empty; declare it under the job's id_tokens", IDTokenVariable)
	case c.ServiceAccount != "" && !serviceAccount.MatchString(c.ServiceAccount):
		return nil, cli.BadInputf("--service-account %q is not an email address; write it as NAME@PROJECT.iam.gserviceaccount.com", c.ServiceAccount)
	}
	options := &externalaccount.Options{
		Audience:             "//iam.googleapis.com/" + provider[1],
		SubjectTokenType:     "urn:ietf:params:oauth:token-type:jwt",
		SubjectTokenProvider: idToken(token),
		Scopes:               scopes,
		Client:               web,
	}
	if c.ServiceAccount != "" {
		options.ServiceAccountImpersonationURL = "https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/" + c.ServiceAccount + ":generateAccessToken"
	}
	return externalaccount.NewCredentials(options)
}

type idToken string

func (t idToken) SubjectToken(context.Context, *externalaccount.RequestOptions) (string, error) {
	return string(t), nil
}

func fromFile(path string, options *credentials.DetectOptions) (*auth.Credentials, error) {
	if strings.Contains(path, "{") || strings.Contains(path, "PRIVATE KEY") {
		// Any other message would print the key as a file name.
		return nil, cli.BadInputf("--credentials holds a file's content, not its path; in GitLab, give the variable the type File")
	}
	problem := func(cause string) error {
		return cli.Problem{File: path, Cause: cause, Remedy: "give a service account's JSON key, or an external_account file that reads its token from a file"}.Err()
	}
	data, err := textfile.Read(path, 1<<20)
	if err != nil {
		return nil, problem(err.Error())
	}
	var file struct {
		Type   credentials.CredType
		Source map[string]any `json:"credential_source"`
	}
	if json.Unmarshal(data, &file) != nil {
		return nil, problem("not a JSON credentials file")
	}
	if file.Type != credentials.ServiceAccount && file.Type != credentials.ExternalAccount {
		return nil, problem(fmt.Sprintf("credentials of type %q are not accepted", file.Type))
	}
	// The other sources run a program or ask a metadata server.
	for key := range file.Source {
		if key != "file" && key != "format" {
			return nil, problem(fmt.Sprintf("credential_source has %q", key))
		}
	}
	found, err := credentials.NewCredentialsFromJSON(file.Type, data, options)
	if err != nil {
		return nil, problem(err.Error())
	}
	return found, nil
}
