"""`deeplab`: DeepLabV3+ (Chen et al. 2018) as the limb-length paper in docs/models.md uses it.

Like the paper it takes the whole film as it lies, and has one class for a left and a right bone.
"""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from inference.alignment import Sample, TrainingSet
from inference.backbones import convolution, resnet50
from inference.films import Film
from inference.frames import View, apply, invert, scale_of, similarity, view_around
from inference.layout import Layout
from inference.network import Guess, Network, Suggestion
from inference.outlines import border_doubt, largest_regions, rasterise, trace_region
from inference.shape import as_floats
from inference.training import Run, device_of, optimise, shuffled

_ROWS, _COLUMNS = 1024, 256
_CUT_OFF = 15
_ATROUS_RATES = (6, 12, 18)
_WIDTH = 256
# The paper does not give these.
_BATCH, _STEPS, _RATE = 2, 600, 5e-4


class DeepLab(Network):
    learns = ("outline",)

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout)
        groups = (tuple(sorted({part.key, part.partner or part.key})) for part in layout.parts)
        self.classes = list(dict.fromkeys(groups))
        """The keys that share each class, after the background's."""
        self.trunk = resnet50()
        atrous = (convolution(2048, _WIDTH, 3, dilation=rate) for rate in _ATROUS_RATES)
        self.pyramid = nn.ModuleList([convolution(2048, _WIDTH, 1), *atrous])
        self.whole = nn.Sequential(nn.Linear(2048, _WIDTH), nn.ReLU())
        self.project = convolution(5 * _WIDTH, _WIDTH, 1)
        self.detail = convolution(256, 48, 1)
        self.decoder = nn.Sequential(
            convolution(_WIDTH + 48, _WIDTH, 3),
            convolution(_WIDTH, _WIDTH, 3),
            nn.Conv2d(_WIDTH, 1 + len(self.classes), 1),
        )
        self.usual_x = nn.Buffer(torch.zeros(len(layout.parts)))
        """Where each outline lies across the training films, which tells left from right."""
        self.usual_doubt = nn.Buffer(torch.tensor(1.0))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """Each pixel's logits, and a description of each whole picture."""
        fine, *_, deep = self.trunk(pictures)
        whole = self.whole(deep.mean(dim=(2, 3)))
        branches = [branch(deep) for branch in self.pyramid]
        context = self.project(
            torch.cat([*branches, whole[..., None, None].expand_as(branches[0])], 1)
        )
        context = functional.interpolate(context, fine.shape[2:], mode="bilinear")
        logits = self.decoder(torch.cat([context, self.detail(fine)], dim=1))
        return functional.interpolate(logits, pictures.shape[1:], mode="bilinear"), whole

    def fit(self, films: TrainingSet, run: Run) -> None:
        self.trunk.load_pretrained(run.weights)
        samples = [sample for sample in films.samples if not sample.is_twin]
        for index, part in enumerate(self.layout.parts):
            outlines = (apply(s.pose, s.traces[part.key]) for s in samples if part.key in s.traces)
            self.usual_x[index] = float(np.vstack(list(outlines))[:, 0].mean())
        order = shuffled(samples, _BATCH, run.random)

        def loss_at(_: int) -> Tensor:
            lessons = [self._lesson(sample, run.random) for sample in next(order)]
            pictures, allowed = (
                torch.stack(x).to(device_of(self)) for x in zip(*lessons, strict=True)
            )
            # Cross-entropy, in which a pixel may have several right classes.
            chances = self(pictures)[0].log_softmax(dim=1).masked_fill(~allowed, -math.inf)
            loss: Tensor = -chances.logsumexp(dim=1).mean()
            return loss

        optimise(self, loss_at, steps=run.steps(_STEPS), rate=_RATE, run=run)
        with torch.no_grad():
            doubts = [_mean_doubt(self.suggest(s.film).guesses) for s in samples[:3]]
        # Novelty is divided by it, and a perfectly sharp mask has no doubt.
        self.usual_doubt.fill_(np.median(doubts)).clamp_(min=1e-6)

    def _lesson(self, sample: Sample, random: np.random.Generator) -> tuple[Tensor, Tensor]:
        """A picture, and for each class and pixel whether that is a right answer."""
        zoom, turn, x, y = random.normal(0, [0.04, 0.01, 8, 16])
        jitter = view_around(
            (_COLUMNS / 2 + x, _ROWS / 2 + y), similarity(math.exp(zoom), turn), _ROWS, _COLUMNS
        )
        view = jitter.posed(_whole(sample.film).matrix)
        in_anatomy = view.posed(invert(sample.pose))
        masks = np.zeros((1 + len(self.classes), _ROWS, _COLUMNS), dtype=bool)
        for mask, keys in zip(masks[1:], self.classes, strict=True):
            for key in set(keys) & set(sample.traces):
                mask |= rasterise(sample.traces[key], in_anatomy) > 0.5
        masks[0] = ~masks.any(axis=0)
        for mask, keys in zip(masks[1:], self.classes, strict=True):
            if not set(keys) <= set(sample.traces):
                mask |= masks[0]
        return equalise(sample.film.sample(view)), torch.from_numpy(masks)

    def suggest(self, film: Film) -> Suggestion:
        view = _whole(film)
        logits, whole = self(equalise(film.sample(view))[None].to(device_of(self)))
        usual_x = dict(
            zip((part.key for part in self.layout.parts), self.usual_x.tolist(), strict=True)
        )
        guesses: dict[str, Guess] = {}
        for keys, probability in zip(
            self.classes, as_floats(logits[0].softmax(dim=0))[1:], strict=True
        ):
            regions = largest_regions(probability > 0.5, len(keys))
            found = [
                Guess(
                    trace_region(probability, region, view),
                    border_doubt(probability, region) * scale_of(view.matrix),
                )
                for region in regions
            ]
            found.sort(key=lambda guess: guess.trace[:, 0].mean())
            sides = sorted(keys, key=usual_x.__getitem__)
            if len(found) == 1:
                sides = [min(keys, key=lambda key: abs(usual_x[key] - found[0].trace[:, 0].mean()))]
            guesses |= dict(zip(sides, found, strict=False))
        # Twice the doubt of a training film is the limit.
        novelty = max(0.0, _mean_doubt(guesses) / float(self.usual_doubt) - 1)
        embedding = functional.normalize(functional.avg_pool1d(whole, 4)[0], dim=0)
        return Suggestion(guesses, novelty, embedding.tolist())


def equalise(picture: Tensor) -> Tensor:
    """Equalise the histogram over grey levels 15 to 255, and leave the dark background as it is."""
    levels = (picture * 255).round().long()
    counts = torch.bincount(levels.flatten(), minlength=256)[_CUT_OFF:]
    spread = _CUT_OFF + (255 - _CUT_OFF) * counts.cumsum(dim=0) / counts.sum().clamp(min=1)
    return torch.cat([torch.arange(_CUT_OFF), spread])[levels] / 255


def _whole(film: Film) -> View:
    stretch = np.diag([*(film.size / (_COLUMNS, _ROWS)), 1])
    return View(invert(film.to_image) @ stretch, _ROWS, _COLUMNS)


def _mean_doubt(guesses: dict[str, Guess]) -> float:
    """Finding nothing counts as an error as large as the film."""
    return float(np.mean([guess.doubt for guess in guesses.values()] or [1]))
