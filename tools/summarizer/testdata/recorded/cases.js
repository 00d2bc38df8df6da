// record.sh runs each of these cases with k6. The server is k6's own API.
import http from 'k6/http';
import exec from 'k6/execution';
import { check, group, sleep } from 'k6';

const get = (path) => http.get(`http://${__ENV.ADDRESS}${path}`);
const boom = () => {
  throw new Error('planted');
};

const cases = {
  groups: {
    options: { iterations: 3, thresholds: { checks: ['rate==1'] }, summaryTrendStats: ['avg', 'p(90)', 'p(99)', 'count'] },
    run: () => group('outer', () => group('inner', () => check(get('/ping'), { 'is a teapot': (r) => r.status === 418 }))),
  },
  seconds: {
    options: { iterations: 2, summaryTimeUnit: 's' },
    run: () => [get('/ping'), get('/v1/groups/none')],
  },
  dropped: {
    options: { scenarios: { late: { executor: 'shared-iterations', iterations: 5, maxDuration: '1s' } } },
    run: () => [get('/ping'), sleep(1.5)],
  },
  aborted: { options: { iterations: 5 }, run: () => [get('/ping'), __ITER === 1 && exec.test.abort()] },
  'iteration-throws': { options: { iterations: 2 }, run: boom },
  'setup-throws': { setup: boom, run: () => get('/ping') },
};
const chosen = cases[__ENV.CASE];

export const options = chosen.options || {};
export const setup = chosen.setup || (() => ({ token: 'dummy-token' }));
export default chosen.run;

export function handleSummary(data) {
  return { [`${__ENV.CASE}.handlesummary.json`]: JSON.stringify(data) };
}
