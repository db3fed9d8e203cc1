import pytest
from django.db.migrations.recorder import MigrationRecorder

from annotate.site import services
from annotate.site.schema import prepare_database
from morphometry.errors import InputError


@pytest.mark.django_db
def test_a_database_that_is_up_to_date_takes_a_few_queries(django_assert_max_num_queries):
    with django_assert_max_num_queries(4):
        prepare_database()


@pytest.mark.django_db
def test_a_newer_versions_database_is_left_alone():
    MigrationRecorder.Migration.objects.create(app="reading", name="9999_later")
    with pytest.raises(InputError, match="newer version"):
        prepare_database()


@pytest.mark.parametrize(
    ("read", "url"),
    [
        (services.public_host, "fiducial.example"),
        (services.public_host, "https://example.org/fiducial"),
        (services.storage, "s3://key:s3cret@bucket?endpiont=x"),
        (lambda url: services.database(url, None), "mysql://user:s3cret@host/name"),
    ],
)
def test_a_wrong_url_is_refused_without_quoting_it(read, url):
    with pytest.raises(SystemExit, match="must be like") as refusal:
        read(url)
    assert "s3cret" not in str(refusal.value)
