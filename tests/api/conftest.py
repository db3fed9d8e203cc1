import pytest

from tests.api.calling import Caller


@pytest.fixture
def api(manager):
    """The manager's client. Paths are relative to the study, unless they begin with a slash."""
    return Caller(manager)
