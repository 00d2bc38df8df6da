
// Has each iteration wait for cperf's permit. pace.go describes the exchange.

// cperf keeps to this cap itself. k6 would count the requests for permits too.
delete options.rps;

const journeys = new Trend("$JOURNEY_METRIC", true);
const thrown = new Counter("$THROWN_METRIC");
const asking = { tags: { name: "$PERMIT_NAME" }, responseType: "text", timeout: "24h", throw: false };
let began = 0;

function tag(name, on) {
  if (on) {
    exec.vu.metrics.tags[name] = "true";
  } else {
    delete exec.vu.metrics.tags[name];
  }
}

function count(error) {
  thrown.add(1);
  throw error;
}

export function $ITERATION(data) {
  // Only now has an iteration that left timers or sockets behind come to its end.
  if (began) {
    journeys.add(Date.now() - began);
  }
  const { name, iterationInTest } = exec.scenario;
  const query = `?s=${change.paced.indexOf(name)}&v=${exec.vu.idInTest}&t=${iterationInTest}&u=${exec.vu.iterationInScenario}`;
  const answer = plainGet(__ENV.$PACER_VARIABLE + query, asking);
  if (answer.status !== 200) {
    exec.test.abort(answer.status === 410 ? "$ENOUGH" : "$NO_PACER: " + (answer.error || answer.status));
  }
  const [seed, burst, extra] = answer.body.split(" ").map(Number);
  randomSeed(seed);
  tag("$BURST_TAG", burst);
  tag("$EXTRA_TAG", extra);
  began = Date.now();
  try {
    const result = script[(declared[name] || {}).exec || "default"](data);
    return result && result.then ? result.then(null, count) : result;
  } catch (error) {
    return count(error);
  }
}
