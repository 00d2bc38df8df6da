import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any
from uuid import UUID

from django.db import connection, transaction
from django.http import HttpRequest, JsonResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_GET, require_POST

from . import faults
from .accounts import token_required
from .models import Book, Order

RESERVATION_SECONDS = 0.04


def receipt(order: Order) -> dict[str, Any]:
    total = order.book.price * order.quantity
    return {"id": order.id, "title": order.book.title, "quantity": order.quantity, "total": total}


def reserve_stock() -> None:
    """Stands in for a stored procedure that waits for the warehouse's database."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_sleep(%s)", [RESERVATION_SECONDS])


@contextmanager
def global_lock() -> Iterator[None]:
    """Admits one thread of one worker at a time."""
    with open("/tmp/orders.lock", "w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


@require_POST
@token_required
def place(request: HttpRequest, book_id: int) -> JsonResponse:
    try:
        quantity = int(json.loads(request.body)["quantity"])
    except (KeyError, TypeError, ValueError):
        quantity = 0
    if not 1 <= quantity <= 100:
        return JsonResponse({"error": "send a quantity from 1 to 100"}, status=400)
    lock = global_lock() if faults.GLOBAL_LOCK else nullcontext()
    with lock, transaction.atomic():
        book = get_object_or_404(Book, id=book_id)
        reserve_stock()
        order = Order.objects.create(customer_id=request.customer_id, book=book, quantity=quantity)
    return JsonResponse(receipt(order), status=201)


@require_GET
@token_required
def detail(request: HttpRequest, order_id: UUID) -> JsonResponse:
    order = get_object_or_404(Order.objects.select_related("book"), id=order_id, customer_id=request.customer_id)
    return JsonResponse(receipt(order))
