# COMPOSE_PROFILES is python or ruby.
x-python: &python
  image: ${PYTHON_IMAGE:-python:3.12-slim}
  command: [python3, /app/server.py]
  profiles: [python]
  ports: ["8080:8080"]
  volumes: ["../../server.py:/app/server.py:ro", "../../server.rb:/app/server.rb:ro"]
  environment:
    AUDIT_PCT: ${AUDIT_PCT:-0}

services:
  python: *python
  ruby:
    <<: *python
    image: ${RUBY_IMAGE:-ruby:3.3-slim}
    command: [ruby, /app/server.rb]
    profiles: [ruby]
