package matrix

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"gitlab.com/cperf/cperf/tools/internal/format/artifact"
	"gitlab.com/cperf/cperf/tools/matrix/internal/publication"
)

// What publish writes below the output folder.
const (
	siteFolder = "site"
	siteIndex  = siteFolder + "/index.html"
	postDraft  = "post.md"
)

// siteAddress falls back on the job's artifacts. CI_PAGES_URL will not do, as
// it is set whether or not the site is deployed there.
func (pub *publisher) siteAddress(outDir string) string {
	return cmp.Or(pub.SiteURL, artifact.JobFileURL(pub.process.Getenv, filepath.Join(outDir, siteIndex)))
}

// copyDownloads puts the CSV files of this comparison, and no others, beside the site's page.
func (pub *publisher) copyDownloads(outDir string) error {
	var files []string
	for _, version := range pub.report.Versions {
		if len(version.Tests) > 0 {
			files = append(files, version.ResultsFile())
		}
	}
	for _, pair := range pub.report.Pairs {
		if pair.Measured() {
			files = append(files, pair.ComparisonFile())
		}
	}
	var failures error
	for _, file := range files {
		switch err := copyDownload(outDir, file); {
		case errors.Is(err, fs.ErrNotExist):
			pub.progress.Warnf("%s is missing, so the site does not offer it", filepath.Join(outDir, file))
		case err != nil:
			failures = errors.Join(failures, err)
		default:
			pub.report.Downloads = append(pub.report.Downloads, file)
		}
	}
	return failures
}

func copyDownload(outDir, file string) error {
	source, err := os.OpenInRoot(outDir, file)
	if err != nil {
		return err
	}
	defer source.Close()
	return artifact.WriteFile(filepath.Join(outDir, siteFolder, file), func(w io.Writer) error {
		_, err := io.Copy(w, source)
		return err
	})
}

func (pub *publisher) writeSite(outDir string) error {
	return artifact.WriteFile(filepath.Join(outDir, siteIndex), func(w io.Writer) error { return publication.Site(w, pub.report) })
}

func (pub *publisher) reportPages(outDir string) {
	pub.progress.Infof("Wrote %s and %s.", filepath.Join(outDir, siteIndex), filepath.Join(outDir, postDraft))
}
