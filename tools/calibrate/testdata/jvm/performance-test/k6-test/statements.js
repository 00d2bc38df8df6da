import http from 'k6/http';
import { check, sleep } from 'k6';

export const options = {
  stages: [
    { duration: '1m', target: 60 },
    { duration: '3m', target: 60 },
    { duration: '1m', target: 0 },
  ],
  thresholds: { http_req_failed: ['rate<0.01'], http_req_duration: ['p(95)<1000'] },
};

export default function () {
  const account = 1 + Math.floor(Math.random() * 100);
  const res = http.get(`${__ENV.BASE_URL}/accounts/${account}/statement`);
  check(res, { 'statement is sent': (r) => r.status === 200 });
  sleep(1);
}
