"""Finds a BERT's files, by Hugging Face name or in a folder, and reads what describes it."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from tfmd.corpora.download import require_reachable
from tfmd.corpora.vocabulary import PIECES, TOKENIZER, read_vocabulary, vocabulary_file
from tfmd.errors import TfmdError, first_line
from tfmd.io.storage import file_digest, read_json
from tfmd.io.textfile import read_bytes
from tfmd.models.identities import BertShape, WordpieceVocabulary

log = logging.getLogger(__name__)

_WEIGHTS = "model.safetensors"
_PYTORCH_WEIGHTS = "pytorch_model.bin"
_ROBERTAS = "roberta", "xlm-roberta", "camembert"
_LAYOUT = (
    f"config.json, vocab.txt or tokenizer.json, and {_WEIGHTS} (Hugging Face), "
    "or bert_config.json or params.yaml, vocab.txt and a checkpoint (TF Model Garden)"
)


@dataclass(frozen=True)
class BertFiles:
    shape: BertShape
    vocabulary: WordpieceVocabulary
    weights: Path
    """A Hugging Face weights file, or a checkpoint's `.index` file, which has its checksums."""

    def fingerprint(self) -> str:
        return file_digest(self.weights, vocabulary_file(self.weights.parent))

    @contextmanager
    def tensors(self) -> Iterator[dict[str, Callable[[], NDArray[Any]]]]:
        """Yield a Hugging Face file's weights by name, each to be read when it is called."""
        if self.weights.name == _PYTORCH_WEIGHTS:
            yield {name: value.float().numpy for name, value in _torch_load(self.weights).items()}
            return
        try:
            with safe_open(self.weights, framework="numpy") as file:
                yield {name: partial(file.get_tensor, name) for name in file.keys()}  # noqa: SIM118
        except SafetensorError as error:
            raise TfmdError(f"{self.weights}: is damaged ({error}); fetch it again") from error


def _torch_load(path: Path) -> dict[str, Any]:
    try:
        import torch
    except ModuleNotFoundError:
        raise TfmdError(
            f"{path}: this model has no {_WEIGHTS}, and only PyTorch reads this file; "
            "run: pip install torch"
        ) from None
    try:
        return dict(torch.load(path, map_location="cpu", weights_only=True))
    except Exception as error:  # unpickling raises almost anything
        raise TfmdError(f"{path}: is damaged ({first_line(error)}); fetch it again") from error


def find_bert(place: str) -> BertFiles:
    """Open a folder, or a Hugging Face model, which is downloaded unless it is here already.

    A model's name may end in `@` and a revision.
    """
    path = Path(place).expanduser()
    folder = path if path.is_dir() else _download(place)
    if (folder / "config.json").exists():
        shape = _hugging_face_shape(folder / "config.json", place)
        present = (folder / n for n in (_WEIGHTS, _PYTORCH_WEIGHTS) if (folder / n).exists())
        weights = next(present, folder / _WEIGHTS)
    else:
        shape = _model_garden_shape(folder)
        weights = max(folder.glob("*.index"), default=folder / "bert_model.ckpt.index")
    for needed in (weights, vocabulary_file(folder)):
        if not needed.exists():
            raise TfmdError(f"{place}: has no {needed.name}; supply a folder with {_LAYOUT}")
    vocabulary = read_vocabulary(folder)
    if len(vocabulary.pieces) > shape.vocab_size:
        raise TfmdError(f"{place}: its vocabulary is longer than its vocab_size; supply its own")
    return BertFiles(shape, vocabulary, weights)


def _download(name: str) -> Path:
    import huggingface_hub as hub

    remedy = f"supply a folder with {_LAYOUT}"
    repository, _, revision = name.partition("@")
    cached = partial(hub.try_to_load_from_cache, repository, revision=revision or None)
    fetch = partial(hub.hf_hub_download, repository, revision=revision or None)
    try:
        for weights in (_WEIGHTS, _PYTORCH_WEIGHTS):
            found = [cached(file) for file in (weights, "config.json")]
            is_here = all(isinstance(path, str) for path in found)
            if is_here and vocabulary_file(Path(found[0]).parent).exists():
                return Path(found[0]).parent
        require_reachable(hub.constants.ENDPOINT)
        # The architecture is checked first and the weights come last, to mark the copy complete.
        _hugging_face_shape(Path(fetch("config.json")), name)
        if not _if_there(fetch, PIECES):
            fetch(TOKENIZER)
        _if_there(fetch, "tokenizer_config.json")
        log.info("Downloading %s", repository)
        return Path(_if_there(fetch, _WEIGHTS) or fetch(_PYTORCH_WEIGHTS)).parent
    except _ArchitectureError:
        raise
    except Exception as error:  # the hub's client passes on its HTTP library's exceptions
        cause = first_line(error)
        raise TfmdError(
            f"{name}: is no folder and cannot be fetched ({cause}); {remedy}"
        ) from error


def _if_there(fetch: Callable[[str], str], file: str) -> str | None:
    """Only a 404 shows that a model lacks the file. The client wraps one that a mirror sends."""
    from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError

    try:
        return fetch(file)
    except EntryNotFoundError as error:
        answer = error if isinstance(error, HfHubHTTPError) else error.__cause__
        if isinstance(answer, HfHubHTTPError) and answer.response.status_code == 404:
            return None
        raise


class _ArchitectureError(TfmdError):
    pass


def _hugging_face_shape(path: Path, place: str) -> BertShape:
    config = read_json(path, "fetch the model again")
    architecture = config.get("model_type", "bert")
    if config.get("position_embedding_type", "absolute") != "absolute":
        architecture = f"{architecture} with {config['position_embedding_type']} positions"
    if architecture not in ("bert", *_ROBERTAS):
        raise _ArchitectureError(
            f"{place}: its architecture is '{architecture}'; choose one of bert, "
            + ", ".join(_ROBERTAS)
        )
    shape = _shape(config, path)
    # A RoBERTa's positions count from after the padding's id.
    unused = config.get("pad_token_id", 1) + 1 if architecture in _ROBERTAS else 0
    return replace(shape, max_position_embeddings=shape.max_position_embeddings - unused)


def _model_garden_shape(folder: Path) -> BertShape:
    path = folder / "bert_config.json"
    if path.exists():
        config = read_json(path, "fetch the model again")
    elif (path := folder / "params.yaml").exists():
        import yaml

        try:
            config = yaml.safe_load(read_bytes(path))["task"]["model"]["encoder"]["bert"]
            config["num_hidden_layers"] = config["num_layers"]
            config["hidden_act"] = config["hidden_activation"]
        except (yaml.YAMLError, KeyError, TypeError) as error:
            raise TfmdError(f"{path}: has no task.model.encoder.bert; supply BERT's own") from error
    else:
        raise TfmdError(f"{folder}: holds no BERT; supply a folder with {_LAYOUT}")
    if config.get("hidden_act") == "gelu":  # Model Garden's "gelu" is the tanh approximation
        config["hidden_act"] = "gelu_new"
    return _shape(config, path)


def _shape(config: dict[str, Any], path: Path) -> BertShape:
    try:
        return BertShape(**{k: v for k, v in config.items() if k in BertShape.__annotations__})
    except TypeError as error:
        raise TfmdError(f"{path}: is incomplete ({error}); supply the model's own") from None
