package compose

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestWhichServicesLookOneOff(t *testing.T) {
	project := loadValid(t, sourceOf(t, repoFiles{"c.yml": `services:
  api: {image: i, ports: [80], restart: "no", depends_on: [cache, db-migrate]}
  cache: {image: i, restart: "no"}
  db-migrate: {image: i}
  fill: {image: i, restart: "no"}
  importer: {image: i, restart: unless-stopped}
  infinispan: {image: i}
  initdb: {image: i}
  minio_init: {image: i}
  seed-api: {image: i, expose: [80]}
  unit-definitions: {image: i}
  worker: {image: i}
`}))
	var got []string
	for _, service := range project.Services() {
		if service.LooksOneOff {
			got = append(got, service.Name)
		}
	}
	if diff := cmp.Diff([]string{"db-migrate", "fill", "initdb", "minio_init"}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestWhatKeepsCopiesFromRunningSideBySide(t *testing.T) {
	for text, want := range map[string]string{
		"services: {api: {image: i, container_name: api, ports: ['80:80'], volumes: ['vol:/v']}}\nvolumes: {vol: {name: v}}": "",
		"services: {api: {image: i, volumes: ['vol:/v:ro']}}\nvolumes: {vol: {external: true}}":                              "",
		"services: {api: {image: i, volumes: ['vol:/v']}}\nvolumes: {vol: {external: true}}":                                 "volume vol",
		"services: {api: {image: i, networks: {n: {ipv4_address: 10.9.0.2}}}}\nnetworks: {n: {}}":                            "network n",
	} {
		if got := loadValid(t, sourceOf(t, repoFiles{"c.yml": text})).Exclusive(); !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("%s\ngives %q, want %q", text, got, want)
		}
	}
}

func TestAMountInsideAnotherIsCopiedWithIt(t *testing.T) {
	project := loadValid(t, sourceOf(t, repoFiles{
		"c.yml": "services: {api: {image: i, volumes: ['./app:/a:ro', './app/logs:/b', './app-data:/c:ro', './app-data/x:/d:ro'], secrets: [s]}}\nsecrets: {s: {file: s.txt}}",
		"s.txt": "s",
	}))
	want := Mounts{ReadOnly: []string{"setup/app-data", "setup/s.txt"}, Writable: []string{"setup/app"}}
	if diff := cmp.Diff(want, project.Mounts()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
