import re
import time
from collections import Counter
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Avg, Count, Sum
from django.http import HttpRequest, JsonResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_GET

from . import faults
from .accounts import token_required
from .cache import cached
from .models import Author, Book, Review

PAGE_SIZE = 20
BESTSELLERS_SECONDS = 600


def summary(book: Book) -> dict[str, Any]:
    return {"id": book.id, "title": book.title, "price": str(book.price), "author": book.author.name}


def keywords(text: str) -> list[str]:
    words = Counter(re.findall(r"[a-z]{5,}", text.lower()))
    return [word for word, _ in words.most_common(5)]


@require_GET
@token_required
def category_books(request: HttpRequest, category_id: int) -> JsonResponse:
    books = Book.objects.filter(category_id=category_id).order_by("id")
    if not faults.N_PLUS_ONE:
        books = books.select_related("author")
    page = Paginator(books, PAGE_SIZE).get_page(request.GET.get("page"))
    return JsonResponse({"count": page.paginator.count, "books": [summary(book) for book in page]})


@require_GET
@token_required
def bestsellers(request: HttpRequest, category_id: int) -> JsonResponse:
    def rank() -> list[dict[str, Any]]:
        books = Book.objects.filter(category_id=category_id, order__isnull=False)
        return list(books.values("id", "title").annotate(sold=Sum("order__quantity")).order_by("-sold", "id")[:10])

    key = f"bestsellers:{category_id}"
    if faults.CACHE_MISS:
        key += f":{time.time()}"
    return JsonResponse({"books": cached(key, BESTSELLERS_SECONDS, rank)})


@require_GET
@token_required
def book_detail(request: HttpRequest, book_id: int) -> JsonResponse:
    book = get_object_or_404(Book.objects.select_related("author", "category"), id=book_id)
    for _ in range(faults.EXTRA_WORK):
        keywords(book.description)
    return JsonResponse(
        {
            **summary(book),
            "author_id": book.author_id,
            "category": book.category.name,
            "description": book.description,
            "keywords": keywords(book.description),
        }
    )


@require_GET
@token_required
def book_reviews(request: HttpRequest, book_id: int) -> JsonResponse:
    reviews = Review.objects.filter(book_id=book_id)
    latest = reviews.order_by("-created").values("stars", "text", "created")[:PAGE_SIZE]
    return JsonResponse({**reviews.aggregate(count=Count("id"), stars=Avg("stars")), "reviews": list(latest)})


@require_GET
@token_required
def similar_books(request: HttpRequest, book_id: int) -> JsonResponse:
    book = get_object_or_404(Book, id=book_id)
    others = Book.objects.filter(author_id=book.author_id).exclude(id=book.id).select_related("author")
    return JsonResponse({"books": [summary(other) for other in others.order_by("price")[:5]]})


@require_GET
@token_required
def author_detail(request: HttpRequest, author_id: int) -> JsonResponse:
    author = get_object_or_404(Author, id=author_id)
    books = [summary(book) for book in author.book_set.order_by("title")]
    return JsonResponse({"id": author.id, "name": author.name, "biography": author.biography, "books": books})
