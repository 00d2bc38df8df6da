package compose

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// projectOf loads services that are written one to a line.
func projectOf(t *testing.T, services ...string) *Project {
	t.Helper()
	return loadValid(t, sourceOf(t, repoFiles{"c.yml": "services:\n  " + strings.Join(services, "\n  "), "Dockerfile": "", "mocks/Dockerfile": ""}))
}

func TestTheMainService(t *testing.T) {
	const shop = "shop: {image: shop, ports: [53/udp, '8000-8001:80-81']}"
	for name, c := range map[string]struct {
		services []string
		named    string
		clues    Clues
		want     string
	}{
		"dashboards that depend on it": {services: []string{
			shop, "prometheus: {image: i, ports: [9090], depends_on: [shop]}", "charts: {image: 'grafana/grafana-oss:11', ports: [3000], depends_on: [prometheus]}",
			"grafana_server: {build: ., ports: [3001]}", "pg_exporter: {image: i, ports: [9187]}",
		}, want: "shop at 8000"},
		"databases and their consoles": {services: []string{
			shop, "orders_db: {build: ., ports: [1]}", "store: {image: acme/sql, ports: ['15432:5432']}", "console: {image: dpage/pgadmin4, ports: [80]}",
			"redis-commander: {image: i, ports: [8081]}", "tasks: {build: ., command: celery -A shop flower, ports: [5555]}",
		}, want: "shop at 8000"},
		"k6":                            {services: []string{shop, "load: {image: grafana/k6, ports: [6565], depends_on: [shop]}"}, want: "shop at 8000"},
		"a name that holds a product's": {services: []string{"flask-redis: {build: ., image: redis, ports: [5000]}", "redis: {image: redis, ports: [6379]}"}, want: "flask-redis at 5000"},
		"a worker and a job of the same image": {services: []string{
			"web: {build: ., ports: [8000]}", "app: {build: ., command: celery -A shop worker, ports: [9100]}", "api: {build: ., command: python manage.py migrate --noinput}",
		}, want: "web at 8000"},
		"a proxy beside its own port": {services: []string{shop, "edge: {image: nginx, ports: [80], depends_on: [shop]}"}, want: "shop at 8000"},
		"only a proxy publishes":      {services: []string{"php: {build: .}", "web: {image: nginx, ports: ['8080:80'], depends_on: [php]}"}, want: "php, loaded through web at 8080"},
		"a proxy before mocks":        {services: []string{"envoy: {image: envoy, ports: [80], depends_on: [up]}", "up: {build: mocks}"}, want: "envoy at 80"},
		"a frontend":                  {services: []string{"shop: {build: ., ports: [8000]}", "frontend: {build: ., ports: [3000], depends_on: [shop]}"}, want: "shop at 8000"},
		"a service that it calls":     {services: []string{"orders: {image: i, ports: [80], depends_on: [pay-service]}", "pay-service: {image: i, ports: [81]}"}, want: "orders at 80"},
		"a built mock without a port": {services: []string{"orders: {image: i, ports: [80], depends_on: [api]}", "api: {build: ., expose: [81]}"}, want: "orders at 80"},
		"a port that is only exposed": {services: []string{"api: {image: i, expose: [7000]}", "db: {image: i, ports: [5432]}"}, want: "api at 7000"},
		"the port that a script names": {
			services: []string{shop, "api: {build: ., ports: [9000]}"}, clues: Clues{Addresses: []string{"localhost:8000"}}, want: "shop at 8000",
		},
		"the folder's name":      {services: []string{shop, "cart: {image: i, ports: [81]}"}, clues: Clues{Folder: "Cart"}, want: "cart at 81"},
		"a database, by name":    {services: []string{shop, "db: {image: d, ports: [5432]}"}, named: "db", want: "db at 5432"},
		"a misspelt name":        {services: []string{shop}, named: "shob", want: `did you mean "shop"?`},
		"two that look alike":    {services: []string{shop, "adminer: {image: i, ports: [1]}", "cart: {image: i, ports: [81]}"}, want: `any of cart, shop; name it in cperf.yml, as in "service: cart"`},
		"nothing but dashboards": {services: []string{"grafana: {image: i, ports: [3000]}"}, want: "every service looks like"},
		"no port":                {services: []string{"api: {image: a}", "grafana: {image: i, ports: [3000]}"}, want: `"api" publishes no TCP port`},
	} {
		t.Run(name, func(t *testing.T) {
			project := projectOf(t, c.services...)
			project.clues = c.clues
			main, err := project.MainService(c.named)
			var entry Service
			if err == nil {
				entry, err = project.Open(main)
			}
			if err != nil {
				if !strings.Contains(err.Error(), c.want) {
					t.Errorf("got %v, want %s", err, c.want)
				}
			} else if got := fmt.Sprintf("%s at %d", DescribeMain(main, entry.Name), entry.Ports[0].Declared); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestWhatATestDoesWithoutIsLeftOut(t *testing.T) {
	source := sourceOf(t, repoFiles{"c.yml": `services:
  api:
    image: i
    volumes: ['/etc/localtime:/etc/localtime:ro']
    depends_on: {cadvisor: {condition: service_started}}
  cadvisor: {image: i, privileged: true, volumes: ['/:/rootfs:ro']}
  prometheus: {image: i, links: [cadvisor]}
  traefik: {image: i, volumes: ['/var/run/docker.sock:/s']}
  k6: {build: absent, network_mode: host}
  load: {image: i, entrypoint: [sh, -c, 'sleep 5; k6 run /a.js']}
  fill: {image: 'grafana/k6:1'}
  report: {image: i, depends_on: {k6: {condition: service_completed_successfully}}}
`})
	source.Keep = []string{"fill"}
	project := loadValid(t, source)
	got := []any{project.ServiceNames(), project.LoadTools(), len(project.Warnings())}
	if diff := cmp.Diff([]any{[]string{"api", "fill", "prometheus", "report"}, []string{"k6", "load"}, 2}, got); diff != "" {
		t.Errorf("%s\n%q", diff, project.Warnings())
	}
	file, err := project.Isolated(Isolation{Name: "p", Mount: func(path string) string { return path }})
	for _, gone := range []string{"depends_on", "links", "localtime", "docker.sock", "privileged"} {
		if err != nil || strings.Contains(string(file), gone) {
			t.Errorf("%s is left (%v):\n%s", gone, err, file)
		}
	}

	source.Keep = []string{"traefik"}
	wantProblems(t, source, "c.yml:8: mounting /var/run/docker.sock")
}
