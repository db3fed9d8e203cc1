import pytest
import torch

from inference import backbones
from inference.backbones import Dino, as_imagenet, resnet18, resnet50
from morphometry.errors import InputError

PICTURE = torch.rand(70, 98, generator=torch.Generator().manual_seed(0))


def reference_states(repository):
    from transformers import AutoModel

    revision = backbones._REVISIONS[repository]
    reference = AutoModel.from_pretrained(repository, revision=revision).eval()
    return reference(as_imagenet(PICTURE[None]), output_hidden_states=True).hidden_states


@pytest.mark.slow
@torch.no_grad()
def test_dino_gives_what_transformers_gives():
    dino = Dino()
    dino.load_pretrained(None)
    states = reference_states(dino.repository)
    expected = torch.stack([states[depth][0, 1:] for depth in (4, 7, 10)], dim=1)
    actual = dino(PICTURE, torch.ones(5, 7, dtype=torch.bool), (4, 7, 10))
    torch.testing.assert_close(actual, expected, atol=1e-3, rtol=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("build", [resnet18, resnet50])
@torch.no_grad()
def test_resnet_gives_what_transformers_gives(build):
    resnet = build().eval()
    resnet.load_pretrained(None)
    expected = reference_states(resnet.repository)[3]
    torch.testing.assert_close(resnet(PICTURE[None])[2], expected, atol=1e-3, rtol=1e-3)


def test_without_a_connection_the_error_says_what_to_do(monkeypatch, tmp_path):
    downloaded = backbones._weights_path("microsoft/resnet-18", None)

    def offline(*_, **__):
        raise ConnectionError

    monkeypatch.setattr(backbones, "hf_hub_download", offline)
    with pytest.raises(InputError, match=r"could not be downloaded.*resnet-18.model\.safetensors"):
        resnet18().load_pretrained(None)

    (tmp_path / "resnet-18").mkdir()
    with pytest.raises(InputError, match="is missing"):
        resnet18().load_pretrained(tmp_path)
    (tmp_path / "resnet-18" / "model.safetensors").write_bytes(downloaded.read_bytes())
    resnet18().load_pretrained(tmp_path)
