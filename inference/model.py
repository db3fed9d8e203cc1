"""Train a model, ask it for suggestions, and turn it into bytes and back.

model = fit("quick", examples, protocol)
marks = model.predict(pixels, spacing).marks
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import safetensors.torch
import torch

from inference.alignment import align
from inference.deeplab import DeepLab
from inference.examples import Example, FeatureCache, Kind, Pixels, Prediction
from inference.films import Film
from inference.frames import scale_of
from inference.layout import MOST_SLOTS, SLOTS, PartKind
from inference.network import Network, Suggestion
from inference.quick import Quick
from inference.scoring import calibration_factors
from inference.storage import FORMAT, NOT_A_MODEL, Description, read_description, require_protocol
from inference.tensors import require_possible_values
from inference.traces import Traces, to_mark, to_traces
from inference.training import Run, best_device
from inference.unet import UNet
from inference.upgrade import from_format_1
from morphometry.errors import InputError
from morphometry.marks import Marks, Spacing
from morphometry.progress import Progress, silent
from morphometry.protocols import Protocol, with_derived

MOST_FILMS = 200
"""A larger study is learned from a random sample, which caps the time and the memory."""

_NETWORKS: dict[Kind, type[Network]] = {"quick": Quick, "unet": UNet, "deeplab": DeepLab}
_DIVERGED = "The training diverged, so it gave no usable model. Check the films and their marks."
_NO_ANSWER = "The model gave no usable answer for this film. Its file may be damaged."


@dataclass(frozen=True)
class Model:
    network: Network
    description: Description
    protocol: Protocol
    trained_on: tuple[str, ...] = ()
    """The keys of the examples that it learned from. They are not saved with it."""

    def predict(self, pixels: Pixels, spacing: Spacing | None = None) -> Prediction:
        """Suggest marks for one film, in any pose. `spacing` matters if pixels are not square."""
        film = Film(pixels, spacing)
        suggestion = _suggest(self.network, film)
        marks: Marks = {}
        doubts = {}
        for part in self.description.layout.parts:
            if guess := suggestion.guesses.get(part.key):
                marks[part.key] = to_mark(part.kind, guess.trace, film.to_image, film.size)
                doubts[part.key] = guess.doubt * scale_of(film.to_image)
        marks = with_derived(self.protocol, marks)
        for key, mark in marks.items():
            sources = [key] if key in doubts else self.protocol.inputs_of(key)
            doubt = max(doubts.get(source, 0) for source in sources)
            factor = self.description.calibration.get(key, 1)
            mark["uncertainty"] = max(round(doubt * factor, 2), 0.01)
        return Prediction(marks, suggestion.novelty, suggestion.embedding)

    def calibrated(self, pairs: Iterable[tuple[Marks, Marks]]) -> "Model":
        """This model with its uncertainty scaled to the errors of `(predicted, true)` pairs.

        The predictions are of films that their model did not learn from: this model's of held-out
        films, or those of the folds of a cross-validation.
        """
        outlines = [part.key for part in self.description.layout.outlines]
        factors = calibration_factors(pairs, self.protocol.inputs_by_key, outlines)
        before = self.description.calibration
        calibration = {key: factor * before.get(key, 1) for key, factor in factors.items()}
        description = self.description.model_copy(update={"calibration": calibration})
        return replace(self, description=description)

    def to_bytes(self) -> bytes:
        """A safetensors file that needs no download to predict."""
        return safetensors.torch.save(_stored_tensors(self.network), self.description.as_metadata())


def fit(
    kind: Kind,
    examples: Sequence[Example],
    protocol: Protocol,
    *,
    seed: int = 0,
    progress: Progress = silent,
    cache: FeatureCache | None = None,
    weights: Path | None = None,
    effort: float = 1.0,
) -> Model:
    """Learn a protocol's inputs from labelled films.

    `weights` is a folder of pretrained weights to use in place of the download. `effort` scales
    the number of training steps. A film that no model can read is left out.

    On one machine's CPU the same arguments give the same model. On a GPU they need not.
    """
    run = Run(protocol, np.random.default_rng(seed), progress, cache, weights, effort)
    chosen = _choose(kind, examples, run)
    kinds = _learnable(kind, chosen, protocol)
    films = _load_films(chosen, kinds, run.between(0, 0.03))
    aligned = align(films, kinds, protocol.mirror_keys)

    torch.manual_seed(seed)
    network = _NETWORKS[kind](aligned.layout).to(best_device())
    network.fit(aligned, run.between(0.03, 1))
    # Rounded as in its file, so that a model that is scored now is the one that is loaded later.
    try:
        _restore(network, safetensors.torch.save(_stored_tensors(network)))
    except InputError as error:
        raise InputError(_DIVERGED) from error
    description = Description(kind=kind, layout=aligned.layout)
    return Model(network.eval(), description, protocol, tuple(key for key, _, _ in films))


def load_model(data: bytes, protocol: Protocol) -> Model:
    """Read what `Model.to_bytes` wrote. Nothing in the file is run."""
    description = read_description(data)
    require_protocol(description, protocol)
    network = _NETWORKS[description.kind](description.layout)
    _restore(network, data, description.format)
    description = description.model_copy(update={"format": FORMAT})
    return Model(network.to(best_device()).eval(), description, protocol)


def _restore(network: Network, data: bytes, file_format: int = FORMAT) -> None:
    require_possible_values(data)
    try:
        tensors = safetensors.torch.load(data)
        if file_format == 1:
            tensors = from_format_1(tensors, network.state_dict())
        network.load_state_dict(tensors)
    except (RuntimeError, KeyError) as error:
        raise InputError(NOT_A_MODEL) from error


def _suggest(network: Network, film: Film) -> Suggestion:
    """Finite weights can still overflow, and the NaN then shows in the answer or on the way."""
    try:
        with torch.inference_mode():
            suggestion = network.suggest(film)
    except (ArithmeticError, ValueError) as error:
        raise InputError(_NO_ANSWER) from error
    guessed = (np.append(guess.trace, guess.doubt) for guess in suggestion.guesses.values())
    if not np.isfinite(np.hstack([suggestion.novelty, suggestion.embedding, *guessed])).all():
        raise InputError(_NO_ANSWER)
    return suggestion


def _choose(kind: Kind, examples: Sequence[Example], run: Run) -> list[Example]:
    """A random sample of the examples that show something that this kind of model learns."""
    learns = _NETWORKS[kind].learns
    keys = {entry.key for entry in run.protocol.inputs if entry.kind in learns}
    shuffled = (examples[index] for index in run.random.permutation(len(examples)))
    complete = (replace(e, marks=with_derived(run.protocol, e.marks)) for e in shuffled)
    usable = (e for e in complete if any(e.marks[key]["points"] for key in keys & e.marks.keys()))
    if chosen := list(islice(usable, MOST_FILMS)):
        return chosen
    wanted = " or ".join(f"{name}s" for name in learns)
    raise InputError(f"The {kind} model learns {wanted}, and no case has any yet.")


def _learnable(kind: Kind, examples: Sequence[Example], protocol: Protocol) -> dict[str, PartKind]:
    seen = {key for example in examples for key, mark in example.marks.items() if mark["points"]}
    learns = _NETWORKS[kind].learns
    kinds = {i.key: i.kind for i in protocol.inputs if i.kind in learns and i.key in seen}
    if sum(SLOTS[name] for name in kinds.values()) > MOST_SLOTS:
        sizes = ", ".join(f"{name} {count}" for name, count in SLOTS.items())
        raise InputError(f"A model learns at most {MOST_SLOTS:,} points (counting: {sizes}).")
    return kinds


def _load_films(
    examples: Sequence[Example], kinds: dict[str, PartKind], run: Run
) -> list[tuple[str, Film, Traces]]:
    films, refusal = [], ""
    for index, example in enumerate(examples):
        run.progress(index / len(examples), "Loading the films")
        pixels = example.load()
        try:
            film = Film(pixels, example.spacing)
        except InputError as error:
            refusal = str(error)
            continue
        marks = {key: mark for key, mark in example.marks.items() if key in kinds}
        films.append((example.key, film, to_traces(marks, film.to_image)))
    if not films:
        raise InputError(f"No labelled film can be learned from. {refusal}")
    return films


def _stored_tensors(network: Network) -> dict[str, torch.Tensor]:
    """Half precision halves the file, and is ample for weights, though not for statistics."""
    weights = dict(network.named_parameters())
    return {
        name: (tensor.half() if name in weights else tensor).cpu().contiguous()
        for name, tensor in network.state_dict().items()
    }
