// Runs a script unedited, with some of its options changed.
import * as script from $SCRIPT;
import { randomSeed } from "k6";
import exec from "k6/execution";
import http from "k6/http";
import { Counter, Trend } from "k6/metrics";
export * from $SCRIPT;
export default script.default;

const change = $CHANGE;
const own = script.options || {};
export const options = Object.assign({}, own);

options.hosts = {};
for (const name of Object.keys(own.hosts || {})) {
  options.hosts[name] = change.hosts[own.hosts[name]] || own.hosts[name];
}
Object.assign(options.hosts, change.hosts);

// The summary tells measured requests from the others by these tags.
if (own.systemTags) {
  options.systemTags = Array.from(new Set([...own.systemTags, "scenario", "group", "name", "method", "status", "expected_response", "check"]));
}

// k6's --tag would replace the script's own tags.
if (change.tags) {
  options.tags = Object.assign({}, change.tags, own.tags);
}

const declared = own.scenarios || {};
if (change.scenarios) {
  options.scenarios = {};
  for (const name of Object.keys(change.scenarios)) {
    const { exec, env, tags, options: extra } = declared[name] || {};
    const load = change.scenarios[name];
    options.scenarios[name] = load ? Object.assign(JSON.parse(JSON.stringify({ exec, env, tags, options: extra })), load) : declared[name];
  }
  for (const shortcut of ["vus", "duration", "iterations", "stages"]) {
    delete options[shortcut];
  }
}

options.thresholds = {};
for (const metric of Object.keys(change.partial ? {} : own.thresholds || {})) {
  const replaced = (limit) =>
    change.ownRate && /^\s*http_reqs\s*(\{|$)/.test(metric) && /^\s*rate\b/.test(limit.threshold || limit);
  options.thresholds[metric] = [].concat(own.thresholds[metric]).filter((limit) => !replaced(limit));
}

// k6 works in an empty folder and creates no other, so a/b.html becomes a-b.html.
function flatten(outputs) {
  if (!outputs || outputs.then) {
    return outputs && outputs.then(flatten);
  }
  const flat = {};
  for (const path of Object.keys(outputs)) {
    flat[path.startsWith("/") ? path : path.replace(/^(\.\.?\/)+/, "").replace(/\//g, "-")] = outputs[path];
  }
  return flat;
}

// A round is no run of the script's own, so it publishes no summary. Returning
// nothing has k6 print its own.
export function handleSummary(data) {
  return change.partial ? {} : flatten(script.handleSummary && script.handleSummary(data));
}

// The plain function, from before wrapper_requests.js changes it.
const plainGet = http.get;
