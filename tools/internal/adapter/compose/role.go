package compose

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
)

// Role is what a service is for, as far as its name, image, command and ports show.
type Role int

// The roles. Only the first three can be taken for the component, in this order.
const (
	// App is a service that nothing marks as anything else.
	App Role = iota
	// Proxy passes requests on to other services.
	Proxy
	// Helper is a worker, a job or a mock.
	Helper
	// Backing is a database, a cache, a broker or the like.
	Backing
	// Tool is a dashboard, a collector of metrics or logs, or a console.
	Tool
	// LoadTool is k6, or another program that sends load.
	LoadTool
)

// product matches a whole name, with the endings that tell copies of one product apart.
func product(names ...string) *regexp.Regexp {
	return regexp.MustCompile(`^(k6-|cp-|test-|dev-|local-)?(` + strings.Join(names, "|") + `)` +
		`(-?\d+|-(server|stack|db|cache|broker|master|primary|replica|slave|node|cluster|main|test|dev|local|oss|enterprise|ce|alpine|contrib|agent))*$`)
}

var (
	backingName = product(`(.+-)?(db|database)`, `pg|postgres(ql)?|postgis|pgvector|pgbouncer|timescale(db)?|cockroach(db)?|mysql|mariadb|percona`,
		`mssql|sql-?server|azure-sql-edge|oracle(-xe|-free)?|mongo(db)?|couchdb|couchbase|cassandra|scylla|neo4j|clickhouse|dynamodb|influx(db)?`,
		`redis|valkey|keydb|dragonfly|memcached?|etcd|consul|vault|rabbit(mq)?|activemq|kafka|redpanda|zookeeper|schema-registry|nats|mosquitto|pulsar`,
		`elastic(search)?|opensearch|solr|meilisearch|typesense|qdrant|weaviate|chroma|milvus|minio|localstack|azurite|keycloak|mailhog|mailpit|maildev|mailcatcher`)
	toolName = product(`.+-exporter`, `grafana|kibana|chronograf|opensearch-dashboards|dashboards|prometheus|alertmanager|pushgateway|victoria-?metrics|graphite|statsd`,
		`telegraf|cadvisor|netdata|datadog|loki|promtail|alloy|tempo|mimir|pyroscope|jaeger|all-in-one|zipkin|seq|logstash|filebeat|metricbeat|fluentd|fluent-bit`,
		`otel(-?col(lector)?|-lgtm)?|opentelemetry-collector|aspire-dashboard`,
		`adminer|pgadmin|pgweb|phpmyadmin|pma|cloudbeaver|dbgate|mongo-express|redis-?insight|(php)?redis-?(commander|admin)|kafka-ui|kafdrop|akhq|flower|swagger-ui`,
		`(db|database|postgres|mysql|mongo|redis|kafka|redpanda)-(ui|gui|admin|console)|portainer|dozzle|watchtower|autoheal`)
	loadToolName = product(`x?k6(-(run|runner|tests?|load|smoke|stress|spike|soak|perf|performance|loadtests?))*|(load|perf|performance)-?(tests?-)?k6`,
		`xk6-.+|locust(-worker)?|jmeter|gatling|artillery`)
	proxyName  = product(`nginx(-proxy|-unprivileged)?|openresty|traefik|caddy|haproxy|envoy|varnish|(reverse-)?proxy|load-?balancer|lb`)
	helperName = regexp.MustCompile(`worker|celery|sidekiq|cron|scheduler|consumer|mock|^(cache|queue|broker|beat)$|(^|-)(tests?|e2e|docs|stubs?|fake|debug|dev|storybook)($|-)`)
	mockFolder = regexp.MustCompile(`mock|stub|fake`)

	loadCommand    = regexp.MustCompile(`(^|[\s/])k6 run\s`)
	toolCommand    = regexp.MustCompile(`\bcelery\b.*\sflower\b`)
	backingCommand = regexp.MustCompile(`^(\S*/)?(redis-server|postgres|mysqld|mariadbd|mongod|memcached)(\s|$)`)
	workerCommand  = regexp.MustCompile(`^[^&;|]*\b(celery\b.*\s(worker|beat)|sidekiq|rq ?worker|queue:work)\b[^&;|]*$`)
)

// backingPorts belong to databases, caches and brokers.
var backingPorts = []int{1433, 1521, 2181, 3306, 4222, 5432, 5672, 6379, 9042, 9092, 11211, 26257, 27017}

func roleOf(config types.ServiceConfig, service Service) Role {
	name, image, folder := plainName(service.Name), plainName(ImageName(service.Image)), ""
	if service.Builds {
		// The image of a build is only a label.
		image, folder = "", path.Base(config.Build.Context)
	}
	is := func(pattern *regexp.Regexp) bool { return pattern.MatchString(name) || pattern.MatchString(image) }
	command := commandOf(config)
	onlyBackingPorts := len(service.Ports) > 0 && !slices.ContainsFunc(service.Ports, func(port Port) bool { return !slices.Contains(backingPorts, port.Inside) })
	switch {
	case is(loadToolName), loadCommand.MatchString(command):
		return LoadTool
	case is(toolName), toolCommand.MatchString(command):
		return Tool
	case is(backingName), backingCommand.MatchString(command), onlyBackingPorts:
		return Backing
	case service.Awaited, service.LooksOneOff, helperName.MatchString(name), workerCommand.MatchString(command),
		mockFolder.MatchString(image), mockFolder.MatchString(folder):
		return Helper
	case is(proxyName):
		return Proxy
	}
	return App
}

func commandOf(config types.ServiceConfig) string {
	return strings.Join(slices.Concat(config.Entrypoint, config.Command), " ")
}

// plainName spells a name in lower case, with hyphens between its words.
func plainName(name string) string {
	return strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(name))
}

// ImageName strips an image of its registry, owner, tag and digest.
func ImageName(image string) string {
	image, _, _ = strings.Cut(image, "@")
	name, _, _ := strings.Cut(image[strings.LastIndex(image, "/")+1:], ":")
	return name
}
