from django.urls import path

from shop import accounts, catalog, health, orders

urlpatterns = [
    path("health", health.check),
    path("api/login", accounts.login),
    path("api/categories/<int:category_id>/books", catalog.category_books),
    path("api/categories/<int:category_id>/bestsellers", catalog.bestsellers),
    path("api/books/<int:book_id>", catalog.book_detail),
    path("api/books/<int:book_id>/reviews", catalog.book_reviews),
    path("api/books/<int:book_id>/similar", catalog.similar_books),
    path("api/authors/<int:author_id>", catalog.author_detail),
    path("api/books/<int:book_id>/orders", orders.place),
    path("api/orders/<uuid:order_id>", orders.detail),
]
