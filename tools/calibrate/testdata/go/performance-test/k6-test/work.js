import http from 'k6/http';
import { sleep } from 'k6';

// LOAD picks the scenario. The Node service's test folder links to this script.
const loads = {
  steady: { executor: 'constant-arrival-rate', rate: 100, duration: __ENV.DURATION || '10s', preAllocatedVUs: 20 },
  saturating: { executor: 'constant-vus', vus: 8, duration: '10s' },
  ramp: {
    executor: 'ramping-vus',
    stages: [
      { duration: '1m', target: 100 },
      { duration: '3m', target: 100 },
      { duration: '1m', target: 0 },
    ],
  },
};

export const options = {
  scenarios: { load: loads[__ENV.LOAD || 'steady'] },
  thresholds: { http_req_waiting: ['p(90)<1000'] },
};

export default function () {
  http.get(`${__ENV.BASE_URL}/work`);
  if (__ENV.LOAD === 'ramp') {
    sleep(1);
  }
}
