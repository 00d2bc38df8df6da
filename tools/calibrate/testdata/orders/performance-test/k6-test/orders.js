import http from 'k6/http';
import { sleep } from 'k6';

export const options = {
  stages: [
    { duration: '1m', target: 40 },
    { duration: '3m', target: 40 },
    { duration: '1m', target: 0 },
  ],
};

export default function () {
  http.get(`${__ENV.BASE_URL}/orders/${Math.floor(Math.random() * 1000)}`);
  sleep(0.5);
  http.get(`${__ENV.BASE_URL}/products/${Math.floor(Math.random() * 500)}`);
  sleep(0.5);
}
