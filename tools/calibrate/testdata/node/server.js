// The Node service that `make calibrate` measures. It takes the same variables
// as the Go service.
const http = require('node:http');

// This many units of work cost about 1.3 ms of CPU; HTTP adds the rest.
const BASE_UNITS = 300;

const setting = (name, fallback) => Number(process.env[name] || fallback);
const units = Math.round(BASE_UNITS * (1 + setting('EXTRA_WORK_PCT', 0) / 100));
const sleepMs = setting('SLEEP_MS', 0);
const slowPct = setting('SLOW_PCT', 0);
const slowFactor = setting('SLOW_FACTOR', 3);
const errorPct = setting('ERROR_PCT', 0);

// work encodes, hashes and decodes one record for each unit.
function work(units) {
  let item = { tags: ['new', 'sale', 'outdoor'], price: 0 };
  let encoded;
  for (let i = 0; i < units; i++) {
    encoded = JSON.stringify({ id: i, name: `item-${i}`, tags: item.tags, price: item.price });
    item = JSON.parse(encoded);
    let hash = 0;
    for (let j = 0; j < encoded.length; j++) hash = (hash * 31 + encoded.charCodeAt(j)) & 0xff;
    item.price = hash / 4;
  }
  return encoded;
}

// audit is the function that a profile should name.
const auditUnits = Math.round((BASE_UNITS * setting('AUDIT_PCT', 0)) / 100);
function audit() {
  return work(auditUnits);
}

http.createServer((request, response) => {
  if (request.url !== '/work') {
    response.end();
    return;
  }
  const body = work(units);
  audit();
  const pause = Math.random() * 100 < slowPct ? sleepMs * slowFactor : sleepMs;
  if (Math.random() * 100 < errorPct) response.statusCode = 500;
  if (pause > 0) setTimeout(() => response.end(body), pause);
  else response.end(body);
}).listen(setting('PORT', 8080), '127.0.0.1');
