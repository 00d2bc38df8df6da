import uuid

from django.conf import settings
from django.db import migrations, models


def serial_id() -> tuple[str, models.BigAutoField]:
    return "id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")


class Migration(migrations.Migration):
    initial = True
    dependencies = [migrations.swappable_dependency(settings.AUTH_USER_MODEL)]
    operations = [
        migrations.CreateModel("Category", [serial_id(), ("name", models.CharField(max_length=100))]),
        migrations.CreateModel(
            "Author",
            [serial_id(), ("name", models.CharField(max_length=200)), ("biography", models.TextField())],
        ),
        migrations.CreateModel(
            "Book",
            [
                serial_id(),
                ("title", models.CharField(max_length=200)),
                ("description", models.TextField()),
                ("price", models.DecimalField(max_digits=6, decimal_places=2)),
                ("author", models.ForeignKey("shop.Author", models.PROTECT)),
                ("category", models.ForeignKey("shop.Category", models.PROTECT)),
            ],
        ),
        migrations.CreateModel(
            "Review",
            [
                serial_id(),
                ("book", models.ForeignKey("shop.Book", models.CASCADE, db_index=False)),
                ("stars", models.PositiveSmallIntegerField()),
                ("text", models.TextField()),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.AddIndex("Review", models.Index(fields=["book"], name="review_by_book")),
        migrations.CreateModel(
            "Order",
            [
                ("id", models.UUIDField(primary_key=True, default=uuid.uuid4, serialize=False)),
                ("customer", models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT)),
                ("book", models.ForeignKey("shop.Book", models.PROTECT)),
                ("quantity", models.PositiveSmallIntegerField()),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
        ),
    ]
