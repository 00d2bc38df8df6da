x-app: &app
  build:
    context: .
    args:
      PYTHON_IMAGE: ${PYTHON_IMAGE:-python:3.12-slim}
  environment:
    SECRET_KEY: not-for-production
    DATABASE_HOST: db
    DATABASE_PASSWORD: bookshop
    REDIS_URL: redis://redis:6379/0
    # The planted faults: see README.md.
    N_PLUS_ONE: ${N_PLUS_ONE:-0}
    DROP_INDEX: ${DROP_INDEX:-0}
    CACHE_MISS: ${CACHE_MISS:-0}
    EXTRA_WORK: ${EXTRA_WORK:-0}
    GLOBAL_LOCK: ${GLOBAL_LOCK:-0}

services:
  web:
    <<: *app
    ports:
      - "8000:8000"
    restart: unless-stopped
    depends_on:
      migrate:
        condition: service_completed_successfully
      db:
        condition: service_healthy
      redis:
        condition: service_healthy
    healthcheck:
      test: ["CMD", "python3", "-c", "import urllib.request; urllib.request.urlopen('http://localhost:8000/health')"]
      interval: 10s
      timeout: 5s
      retries: 5

  migrate:
    <<: *app
    command: sh -c "python3 manage.py migrate --no-input && python3 manage.py load_demo_data"
    depends_on:
      db:
        condition: service_healthy

  db:
    image: ${POSTGRES_IMAGE:-postgres:15}
    environment:
      POSTGRES_USER: bookshop
      POSTGRES_PASSWORD: bookshop
      POSTGRES_DB: bookshop
    ports:
      - "5432:5432"
    volumes:
      - db-data:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD-SHELL", "pg_isready -h localhost -U bookshop"]
      interval: 2s
      timeout: 5s
      retries: 30

  redis:
    image: ${REDIS_IMAGE:-redis:7}
    healthcheck:
      test: ["CMD", "redis-cli", "ping"]
      interval: 2s
      timeout: 5s
      retries: 30

volumes:
  db-data:
