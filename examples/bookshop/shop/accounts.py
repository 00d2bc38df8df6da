import json
import secrets
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth import authenticate
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_POST

from .cache import redis

TOKEN_SECONDS = 3600

View = Callable[..., JsonResponse]


@require_POST
def login(request: HttpRequest) -> JsonResponse:
    try:
        body = json.loads(request.body)
        user = authenticate(username=body["username"], password=body["password"])
    except (KeyError, TypeError, ValueError):
        return JsonResponse({"error": "send a username and a password"}, status=400)
    if user is None:
        return JsonResponse({"error": "wrong username or password"}, status=401)
    token = secrets.token_hex(20)
    redis.set(f"token:{token}", user.pk, ex=TOKEN_SECONDS)
    return JsonResponse({"token": token})


def token_required(view: View) -> View:
    """Refuses a request without a valid token, and sets request.customer_id."""

    @wraps(view)
    def checked(request: HttpRequest, **arguments: Any) -> JsonResponse:
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        customer_id = redis.get(f"token:{token}")
        if customer_id is None:
            return JsonResponse({"error": "log in first"}, status=401)
        request.customer_id = int(customer_id)
        return view(request, **arguments)

    return checked
