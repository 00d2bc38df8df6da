import uuid

from django.conf import settings
from django.db import models


class Category(models.Model):
    name = models.CharField(max_length=100)


class Author(models.Model):
    name = models.CharField(max_length=200)
    biography = models.TextField()


class Book(models.Model):
    title = models.CharField(max_length=200)
    description = models.TextField()
    price = models.DecimalField(max_digits=6, decimal_places=2)
    author = models.ForeignKey(Author, models.PROTECT)
    category = models.ForeignKey(Category, models.PROTECT)


class Review(models.Model):
    book = models.ForeignKey(Book, models.CASCADE, db_index=False)
    stars = models.PositiveSmallIntegerField()
    text = models.TextField()
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        indexes = [models.Index(fields=["book"], name="review_by_book")]


class Order(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    customer = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT)
    book = models.ForeignKey(Book, models.PROTECT)
    quantity = models.PositiveSmallIntegerField()
    created = models.DateTimeField(auto_now_add=True)
