"""Clearing away what interrupted imports left, and files that were only passing through."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from annotate.exchange.erasure import delete_exports, delete_uploads
from annotate.exchange.models import Export, Import, Upload
from annotate.exchange.staging import discard_silent

KEPT_FOR = timedelta(days=1)


def do_chores() -> None:
    discard_silent(Import.objects.all())
    expired = timezone.now() - KEPT_FOR
    with transaction.atomic():
        delete_exports(Export.objects.filter(created_at__lt=expired))
        delete_uploads(Upload.objects.filter(created_at__lt=expired))
