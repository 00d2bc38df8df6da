import json
from collections.abc import Callable
from typing import Any

from django.conf import settings
from redis import Redis

redis = Redis.from_url(settings.REDIS_URL)


def cached(key: str, seconds: int, compute: Callable[[], Any]) -> Any:
    stored = redis.get(key)
    if stored is not None:
        return json.loads(stored)
    value = compute()
    redis.set(key, json.dumps(value), ex=seconds)
    return value
