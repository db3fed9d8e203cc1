import pytest
from django.urls import reverse
from django.utils import timezone

from annotate.accounts.adapters import ProviderAdapter
from annotate.studies.invitations import invite, withdraw_invitation

ENDINGS = {
    "withdrawn": lambda found: withdraw_invitation(invitation=found, actor=None),
    "expired": lambda found: found.study.invitations.update(expires_at=timezone.now()),
    "used up": lambda found: found.study.invitations.update(places=0),
}


@pytest.mark.parametrize("end", ENDINGS.values(), ids=ENDINGS)
def test_single_sign_on_makes_an_account_only_while_the_invitation_works(client, study, end):
    invitation, secret = invite(study=study, roles=["reader"], actor=None)
    request = client.get(reverse("studies:invitation", args=[secret])).wsgi_request
    assert ProviderAdapter().is_open_for_signup(request, None)
    end(invitation)
    assert not ProviderAdapter().is_open_for_signup(request, None)
