from django.db import connection
from django.http import HttpRequest, JsonResponse

from .cache import redis


def check(request: HttpRequest) -> JsonResponse:
    connection.ensure_connection()
    redis.ping()
    return JsonResponse({"status": "ok"})
