"""The pretrained networks: DINOv2 (Oquab et al. 2023) and ResNet (He et al. 2016).

They are written out here because a saved model names its tensors after these modules, and
`transformers` renames its own from one release to the next. A test holds both to its outputs.
"""

from collections.abc import Sequence
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from morphometry.errors import InputError

PATCH = 14
_WIDTH, _HEADS, _GRID = 384, 6, 37
_LAYERS = 10
FEATURES = 3 * _WIDTH
Taps = tuple[int, int, int]
"""The layers whose outputs are a patch's features, counted from 1."""

# Pinned, so that the same seed gives the same model next year, and a cached file needs no request.
_REVISIONS = {
    "facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "microsoft/resnet-18": "65a5785d9156231087c481e0c7dd33a5ff6f7e3e",
    "microsoft/resnet-50": "34c2154c194f829b11125337b98c8f5f9965ff19",
}
_WEIGHTS_FILE = "model.safetensors"


class Pretrained(nn.Module):
    """A network whose first weights come from a published checkpoint."""

    repository: str
    renames: tuple[tuple[str, str], ...]
    """Replacements that turn the checkpoint's tensor names into this module's."""

    def load_pretrained(self, folder: Path | None) -> None:
        """Read the weights from `folder`, or else from the Hugging Face Hub or its local cache."""
        path = _weights_path(self.repository, folder)
        try:
            state = load_file(path)
            for old, new in self.renames:
                state = {name.replace(old, new): tensor for name, tensor in state.items()}
            self.load_state_dict({name: state[name] for name in self.state_dict()})
        except (OSError, SafetensorError, KeyError, RuntimeError) as error:
            raise InputError(
                f"{path} is missing or does not hold the weights of {self.repository}."
            ) from error


def _weights_path(repository: str, folder: Path | None) -> Path:
    relative = Path(repository.partition("/")[2], _WEIGHTS_FILE)
    if folder is not None:
        return folder / relative
    try:
        return Path(hf_hub_download(repository, _WEIGHTS_FILE, revision=_REVISIONS[repository]))
    except Exception as error:  # The client lets through the errors of several libraries.
        raise InputError(
            f"The pretrained weights {repository} could not be downloaded from huggingface.co. "
            f"Connect this machine once, or put that model's {_WEIGHTS_FILE} in a weights folder "
            f"as {relative}."
        ) from error


def as_imagenet(pictures: Tensor) -> Tensor:
    """Grey pictures from 0 to 1 as the three standardised channels that both networks know."""
    mean = pictures.new_tensor([0.485, 0.456, 0.406])[:, None, None]
    deviation = pictures.new_tensor([0.229, 0.224, 0.225])[:, None, None]
    return ((pictures[:, None] - mean) / deviation).contiguous(memory_format=torch.channels_last)


class _TransformerLayer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = (nn.LayerNorm(_WIDTH, eps=1e-6) for _ in range(2))
        self.query, self.key, self.value, self.out = (nn.Linear(_WIDTH, _WIDTH) for _ in range(4))
        self.fc1, self.fc2 = nn.Linear(_WIDTH, 4 * _WIDTH), nn.Linear(4 * _WIDTH, _WIDTH)
        self.layer_scale1, self.layer_scale2 = (nn.Parameter(torch.ones(_WIDTH)) for _ in range(2))

    def forward(self, tokens: Tensor) -> Tensor:
        normed = self.norm1(tokens)
        query, key, value = (
            project(normed).view(1, -1, _HEADS, _WIDTH // _HEADS).transpose(1, 2)
            for project in (self.query, self.key, self.value)
        )
        attended = functional.scaled_dot_product_attention(query, key, value)
        tokens = tokens + self.layer_scale1 * self.out(attended.transpose(1, 2).reshape(-1, _WIDTH))
        mixed: Tensor = self.fc2(functional.gelu(self.fc1(self.norm2(tokens))))
        return torch.addcmul(tokens, self.layer_scale2, mixed)


class Dino(Pretrained):
    """The first ten layers of DINOv2-small, frozen."""

    repository = "facebook/dinov2-small"
    renames = (
        ("embeddings.patch_embeddings.", ""),
        ("embeddings.", ""),
        ("encoder.layer.", "layers."),
        ("attention.attention.", ""),
        ("attention.output.dense", "out"),
        ("mlp.", ""),
        (".lambda1", ""),
    )

    def __init__(self) -> None:
        super().__init__()
        self.projection = nn.Conv2d(3, _WIDTH, PATCH, stride=PATCH)
        self.cls_token = nn.Parameter(torch.zeros(1, 1, _WIDTH))
        self.position_embeddings = nn.Parameter(torch.zeros(1, 1 + _GRID**2, _WIDTH))
        self.layers = nn.ModuleList(_TransformerLayer() for _ in range(_LAYERS))
        self.requires_grad_(False)

    def forward(self, picture: Tensor, wanted: Tensor, taps: Taps) -> Tensor:
        """Patches × tapped layers × width, for the patches that are true in `wanted`.

        The other patches never enter the network, so a turned film costs what an upright one does.
        """
        patches = self.projection(as_imagenet(picture[None]))
        positions = self.position_embeddings[:, 1:].reshape(1, _GRID, _GRID, -1).permute(0, 3, 1, 2)
        patches = patches + functional.interpolate(positions, wanted.shape, mode="bicubic")
        first = self.cls_token[0] + self.position_embeddings[0, :1]
        tokens = torch.cat([first, patches[0].permute(1, 2, 0)[wanted]])
        tapped = []
        for depth, layer in enumerate(self.layers[: max(taps)], start=1):
            tokens = layer(tokens)
            if depth in taps:
                tapped.append(tokens[1:])
        return torch.stack(tapped, dim=1)


def convolution(
    inputs: int, outputs: int, size: int, stride: int = 1, dilation: int = 1, *, relu: bool = True
) -> nn.Sequential:
    """Convolution, batch normalisation and, unless declined, ReLU."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, dilation * (size // 2), dilation, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True) if relu else nn.Identity(),
    )


class _Residual(nn.Module):
    def __init__(
        self, inputs: int, outputs: int, stride: int, dilation: int, bottleneck: bool
    ) -> None:
        super().__init__()
        if bottleneck:
            self.layer = nn.Sequential(
                convolution(inputs, outputs // 4, 1),
                convolution(outputs // 4, outputs // 4, 3, stride, dilation),
                convolution(outputs // 4, outputs, 1, relu=False),
            )
        else:
            self.layer = nn.Sequential(
                convolution(inputs, outputs, 3, stride),
                convolution(outputs, outputs, 3, relu=False),
            )
        self.shortcut = (
            nn.Identity()
            if inputs == outputs
            else convolution(inputs, outputs, 1, stride, relu=False)
        )

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(self.layer(features) + self.shortcut(features), inplace=True)


class ResNet(Pretrained):
    """A ResNet without its classifier. It returns each stage's features, from stride 4 on."""

    renames = (
        ("resnet.embedder.embedder", "stem.0"),
        ("resnet.encoder.", ""),
        (".layers.", "."),
        ("convolution", "0"),
        ("normalization", "1"),
    )

    def __init__(
        self, repository: str, widths: Sequence[int], depths: Sequence[int], *, bottleneck: bool
    ) -> None:
        super().__init__()
        self.repository = repository
        self.stem = nn.Sequential(convolution(3, 64, 7, 2), nn.MaxPool2d(3, 2, padding=1))
        self.stages = nn.ModuleList()
        # A fourth stage dilates and does not shrink, which is DeepLab's output stride of 16.
        plan = zip([64, *widths], widths, depths, (1, 2, 2, 1), (1, 1, 1, 2), strict=False)
        for inputs, width, depth, stride, dilation in plan:
            rest = (_Residual(width, width, 1, dilation, bottleneck) for _ in range(depth - 1))
            self.stages.append(
                nn.Sequential(_Residual(inputs, width, stride, 1, bottleneck), *rest)
            )

    def forward(self, pictures: Tensor) -> list[Tensor]:
        features = [self.stem(as_imagenet(pictures))]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features[1:]


def resnet18() -> ResNet:
    """The first three stages of ResNet-18."""
    return ResNet("microsoft/resnet-18", (64, 128, 256), (2, 2, 2), bottleneck=False)


def resnet50() -> ResNet:
    return ResNet("microsoft/resnet-50", (256, 512, 1024, 2048), (3, 4, 6, 3), bottleneck=True)
