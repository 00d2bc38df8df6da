from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.core.management.base import BaseCommand
from django.db import connection, transaction

from shop import faults
from shop.models import Book


class Command(BaseCommand):
    help = "Fills an empty database with a catalogue, reviews, orders and the user 'demo'."

    @transaction.atomic
    def handle(self, *arguments: Any, **options: Any) -> None:
        with connection.cursor() as cursor:
            if faults.DROP_INDEX:
                cursor.execute("DROP INDEX IF EXISTS review_by_book")
            if not Book.objects.exists():
                User.objects.create_user("demo", password="demo-password")
                cursor.execute(Path(__file__).with_name("demo_data.sql").read_text())
