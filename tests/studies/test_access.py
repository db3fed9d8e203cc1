import pytest
from django.core.exceptions import PermissionDenied
from django.http import Http404

from annotate.studies.access import member_or_404
from annotate.studies.models import Role
from tests.factories import make_user


def test_a_member_gets_in(study, reader):
    assert member_or_404(reader.user, study.slug, Role.READER) == reader


def test_a_member_without_the_role_is_refused(study, reader):
    with pytest.raises(PermissionDenied):
        member_or_404(reader.user, study.slug, Role.MANAGER)


def test_an_outsider_cannot_tell_that_the_study_exists(study):
    with pytest.raises(Http404):
        member_or_404(make_user(is_superuser=True), study.slug)
