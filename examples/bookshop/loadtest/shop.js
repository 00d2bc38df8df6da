import http from 'k6/http';
import { check, fail, group, sleep } from 'k6';

const BASE_URL = __ENV.BASE_URL || 'http://localhost:8000';

export const options = {
  stages: [
    { duration: '1m', target: 10 },
    { duration: '1m', target: 30 },
    { duration: '2m', target: 30 },
    { duration: '1m', target: 0 },
  ],
  thresholds: {
    http_req_failed: ['rate<0.01'],
    http_req_duration: ['p(95)<800'],
    checks: ['rate>0.99'],
  },
};

function randomInt(max) {
  return 1 + Math.floor(Math.random() * max);
}

export function setup() {
  const res = http.post(`${BASE_URL}/api/login`, JSON.stringify({ username: 'demo', password: 'demo-password' }), {
    headers: { 'Content-Type': 'application/json' },
  });
  if (res.status !== 200) {
    fail(`login failed with status ${res.status}`);
  }
  return { token: res.json('token') };
}

export default function (data) {
  const params = { headers: { Authorization: `Bearer ${data.token}`, 'Content-Type': 'application/json' } };
  const categoryId = randomInt(10);
  const bookId = randomInt(10000);

  group('browse', () => {
    const page = http.get(`${BASE_URL}/api/categories/${categoryId}/books?page=${randomInt(5)}`, params);
    check(page, { 'page is full': (r) => r.status === 200 && r.json('books').length === 20 });

    const bestsellers = http.get(`${BASE_URL}/api/categories/${categoryId}/bestsellers`, params);
    check(bestsellers, { 'bestsellers are listed': (r) => r.status === 200 });
  });

  group('read about a book', () => {
    const book = http.get(`${BASE_URL}/api/books/${bookId}`, params);
    check(book, { 'book is the right one': (r) => r.status === 200 && r.json('id') === bookId });

    const reviews = http.get(`${BASE_URL}/api/books/${bookId}/reviews`, params);
    check(reviews, { 'reviews are listed': (r) => r.status === 200 });

    const similar = http.get(`${BASE_URL}/api/books/${bookId}/similar`, params);
    check(similar, { 'similar books are listed': (r) => r.status === 200 });

    const author = http.get(`${BASE_URL}/api/authors/${randomInt(1000)}`, params);
    check(author, { 'author is found': (r) => r.status === 200 });
  });

  group('buy', () => {
    const placed = http.post(`${BASE_URL}/api/books/${bookId}/orders`, JSON.stringify({ quantity: randomInt(3) }), params);
    if (check(placed, { 'order is placed': (r) => r.status === 201 })) {
      const order = http.get(`${BASE_URL}/api/orders/${placed.json('id')}`, params);
      check(order, { 'order is found': (r) => r.status === 200 });
    }
  });

  sleep(1);
}
