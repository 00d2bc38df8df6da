// k6 inspect prints options and nothing else, so this module loads a script and
// carries the rest of what cperf needs to know in options.ext.
import * as script from "SCRIPT_URL";

const own = script.options;
const copy = Object.assign({}, own);
const given = (value) => value !== undefined && value !== null;
const text = (value) => (given(value) ? String(value) : null);

// k6 run supplies this default; k6 inspect refuses the script without it.
if (!given(copy.vus) && (given(copy.iterations) || given(copy.duration))) {
  copy.vus = 1;
}

// The script's functions are not this module's, so cperf checks exec itself.
const exec = {};
if (given(copy.scenarios) && typeof copy.scenarios === "object" && !Array.isArray(copy.scenarios)) {
  copy.scenarios = Object.assign({}, copy.scenarios);
  for (const name of Object.keys(copy.scenarios)) {
    const scenario = Object.assign({}, copy.scenarios[name]);
    exec[name] = text(scenario.exec);
    delete scenario.exec;
    copy.scenarios[name] = scenario;
  }
}

copy.ext = {
  cperf: {
    exec,
    functions: Object.keys(script).filter((name) => typeof script[name] === "function"),
    optionsType: given(own) ? typeof own : "",
    optionNames: Object.keys(Object.assign({}, own)),
    testName: text(script.TEST_NAME),
    rps: text(script.RPS_THRESHOLD),
    ttfb: text(script.TTFB_THRESHOLD),
  },
};

export const options = copy;
export default function () {}
