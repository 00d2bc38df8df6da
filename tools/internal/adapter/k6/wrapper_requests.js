
// Adds to a script's HTTP requests what is needed to account for each.

const ownHosts = new Set([...Object.keys(options.hosts), ...Object.values(change.hosts), ...change.addresses].map((host) => host.toLowerCase()));
const wildcards = [...ownHosts].filter((host) => host.startsWith("*")).map((host) => host.slice(1));

// otherHost returns a URL's host, unless that is the component.
function otherHost(url) {
  const [, secure, name, port] = /^http(s?):\/\/(?:[^/@]*@)?(\[[^\]]*\]|[^/:?#]*)(:\d+)?/i.exec((url && url.url) || url) || [];
  const host = name && name.toLowerCase() + (port || (secure ? ":443" : ":80"));
  return host && !ownHosts.has(host) && !ownHosts.has(name) && !wildcards.some((ending) => host.endsWith(ending) || name.endsWith(ending)) && host;
}

const k6Timeout = 60000;
let slowest = null;

// timeLeft returns a timeout that ends a request just before k6 would drop it
// without a sample. It returns 0 where the request may only be cut by the end
// of a healthy run.
function timeLeft() {
  let scenario;
  try {
    scenario = change.stops && change.stops[exec.scenario.name];
  } catch (outsideScenario) {
    return 0;
  }
  if (!scenario) {
    return 0;
  }
  const left = Math.max(exec.scenario.startTime + scenario.at - Date.now(), 0) + scenario.grace - 200;
  return left < k6Timeout && left > (slowest === null ? 5000 : 1000 + 3 * slowest) ? left : 0;
}

function accounted(url, params) {
  const host = otherHost(url);
  const timeout = !(params && params.timeout) && timeLeft();
  if (!host && !timeout) {
    return params;
  }
  const changed = Object.assign({}, params);
  if (host) {
    changed.tags = Object.assign({ $HOST_TAG: host }, changed.tags);
  }
  if (timeout) {
    changed.timeout = timeout;
  }
  return changed;
}

function timed(response) {
  if (change.stops && response && response.timings && response.status !== 0) {
    slowest = Math.max(slowest, response.timings.duration);
  }
  return response;
}

// The places of the URL and of the parameters among each function's arguments.
const places = { get: [0, 1], head: [0, 1], post: [0, 2], put: [0, 2], patch: [0, 2], del: [0, 2], options: [0, 2], request: [1, 3], asyncRequest: [1, 3] };
for (const name of Object.keys(places)) {
  const [url, params] = places[name];
  const plain = http[name];
  http[name] = (...args) => {
    const changed = accounted(args[url], args[params]);
    if (changed) {
      args[params] = changed;
    }
    return timed(plain(...args));
  };
}

function accountedInBatch(request) {
  const spelled = Array.isArray(request) ? { method: request[0], url: request[1], body: request[2], params: request[3] }
    : request && request.url && !request.name ? request : { method: "GET", url: request };
  const params = accounted(spelled.url, spelled.params);
  return params === spelled.params ? request : Object.assign({}, spelled, { params });
}

const plainBatch = http.batch;
http.batch = (requests, ...rest) => {
  if (!requests || typeof requests !== "object") {
    return plainBatch(requests, ...rest);
  }
  const changed = Array.isArray(requests) ? [] : {};
  for (const key of Object.keys(requests)) {
    changed[key] = accountedInBatch(requests[key]);
  }
  return plainBatch(changed, ...rest);
};
