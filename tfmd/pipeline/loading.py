"""`load` puts a pipeline together from its stages."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from tfmd.corrections.applying import Corrections
from tfmd.detection.decoding import Selection
from tfmd.detection.predict import MentionFinder
from tfmd.detection.settings import GOLD, MODES
from tfmd.detection.stages.keep_types import KeepTypes
from tfmd.errors import TfmdError, brief, first_line
from tfmd.linker.predict import Linker
from tfmd.linker.scenes import find_linker
from tfmd.pipeline.arguments import is_switch, number, require_place, switch
from tfmd.pipeline.correcting import Correct, as_corrections
from tfmd.pipeline.detector import Detector
from tfmd.runtime.options import RunOptions
from tfmd.runtime.stored import Place, StoredModel, expand_model_name, find_model
from tfmd.settings.tasks import CHAINS, MENTIONS, RESOLVERS, SINGLETONS, SPEAKERS, task_module
from tfmd.singletons.predict import DropSingletons, SingletonDetector, find_singleton_model


def load(
    model: Place | None = None,
    *,
    mode: str | None = None,
    ratio: float | None = None,
    threshold: float | None = None,
    embedder: str | None = None,
    word_vectors: Place | None = None,
    singletons: bool | Place | None = False,
    drop_singletons: float | None = None,
    given_mentions: bool = False,
    threads: int | None = None,
    types: Iterable[str] | str | None = None,
    lines: bool = False,
    chains: bool | Place | None = False,
    unsure_down_to: float | None = None,
    checks_language: bool = True,
    narrator: str | None = None,
    speaker_model: Place | None = None,
    corrections: Place | Corrections | None = None,
) -> Detector:
    """Open a model, and return a `Detector` that runs it.

    - `model` is a name that `tfmd models` lists, or a folder that `tfmd train`, `tfmd adapt` or
      `tfmd export` made. Without it, the default model is used.
    - `mode` is `high_f1`, `high_recall` or `balance`. `ratio` is the number of mentions to keep
      per word, and `threshold` is the lowest score to keep. Each replaces the model's own choice.
    - `embedder` and `word_vectors` say where the model's embeddings are, if they have moved.
    - `singletons` gives each mention a `singleton_probability`. It is `True`, or a singleton
      model's name or folder.
    - `drop_singletons` leaves out the mentions whose probability is that high or higher.
    - `given_mentions` makes a resolver or a linker take the mentions that a `Document` already has.
    - `threads` is how many threads may work on the model. By default there is one for each core,
      but no more than eight for a bundled or exported model.
    - `types` keeps only the mentions with one of these labels. It changes nothing else: a ratio
      and the singleton probabilities still count the mentions of every type.
    - `lines` makes each line of a string one sentence.
    - `chains` links the mentions into `clusters`, and gives each a `head` and a `kind`. It also
      finds the `quotations` and the `narrator`. It is `True`, or a linker's name or folder.
    - `unsure_down_to` also keeps a detector's mentions below the threshold, down to this score.
      They are in no chain, and have no bearing on the other mentions.
    - `checks_language=False` turns off the warning about texts in another language.
    - `narrator` names whoever says `I` outside speech, in place of the name that the linker finds.
    - `speaker_model` is a folder to use in place of the bundled ranker of speakers.
    - `corrections` is a file of corrections to the chains and speakers, or a `Corrections`.
    """
    ratio, threshold = number("ratio", ratio), number("threshold", threshold)
    drop_singletons = number("drop_singletons", drop_singletons)
    unsure_down_to = number("unsure_down_to", unsure_down_to)
    checks_language = switch("checks_language", checks_language)
    given_mentions, lines = switch("given_mentions", given_mentions), switch("lines", lines)
    if mode is not None and not isinstance(mode, str):
        raise TfmdError(f"mode cannot be {brief(mode)}; choose from {', '.join(MODES)}")
    named: Any = None if is_switch(singletons) else singletons
    require_place("singletons", named)
    linker: Any = None if is_switch(chains) else chains
    require_place("chains", linker)
    dropping = [] if drop_singletons is None else [DropSingletons(drop_singletons)]
    stored = _find(model, embedder, word_vectors, threads, MENTIONS)
    settings = stored.description.settings
    if stored.task == CHAINS:
        raise TfmdError(
            f"{model}: is a linker, which finds no mentions; give it as --linker (in Python: "
            "chains=)"
        )
    if stored.task == SPEAKERS:
        raise TfmdError(
            f"{model}: is a speaker model, which finds no mentions; give it as --speaker-model "
            "(in Python: speaker_model=)"
        )
    if stored.task == SINGLETONS:
        raise TfmdError(
            f"{stored.folder}: is a singleton model, which finds no mentions; give it as "
            "--singleton-model (in Python: singletons=)"
        )
    if stored.task in RESOLVERS:
        if linker:
            raise TfmdError(f"{model}: is a resolver, which links by itself; leave out the linker")
        if singletons or dropping or (mode, ratio, threshold) != (None,) * 3:
            raise TfmdError(
                f"{model}: is a resolver, which selects its mentions as it was trained to; leave "
                "out the mode, ratio, threshold and singleton options"
            )
        if given_mentions:
            settings = settings.on_given_mentions()
        elif settings.mention_source == GOLD:
            raise TfmdError(
                f"{model}: was trained on gold mentions and finds none itself; give it "
                "annotated files with --given-mentions (in Python: given_mentions=True)"
            )
    elif given_mentions and chains:
        if (mode, ratio, threshold) != (None,) * 3:
            raise TfmdError("given mentions are all kept; leave out the mode, ratio and threshold")
    elif given_mentions:
        raise TfmdError(
            f"{model or stored.name}: is a detector, which takes no mentions; name a "
            "resolver, ask for chains, or for singletons alone name no model (in Python: use "
            "load_singletons)"
        )
    selection = Selection.choose(settings, mode, ratio, threshold)
    corrections, labels = as_corrections(corrections), stored.description.labels
    labels = [*labels, *sorted(corrections.types - set(labels))] if corrections else labels
    keeping = [] if types is None else [KeepTypes.among(types, labels, model or stored.name)]
    linking = [find_linker(linker, stored)] if chains and stored.task == MENTIONS else []
    if linking:
        keeping = [replace(stage, from_chains=True) for stage in keeping]
    if narrator is not None and not (isinstance(narrator, str) and narrator.strip()):
        raise TfmdError(f"the narrator cannot be {brief(narrator)}; give a name, or none")
    if (narrator or speaker_model) and not linking:
        raise TfmdError(
            "a narrator and a speaker model need a linker; add --chains (in Python: chains=True) "
            "to a detector"
        )
    if corrections and not (linking or stored.task in RESOLVERS):
        raise TfmdError("corrections need chains; add --chains (in Python: chains=True)")
    speakers = _find(speaker_model, None, None, threads, SPEAKERS) if speaker_model else None
    linked_by = partial(Linker, narrator=narrator and narrator.strip(), speaker_model=speakers)
    counted_from = 0.0
    if stored.task in RESOLVERS:
        stages = [task_module(stored.task, "predict").first_stage(stored.with_settings(settings))]
    elif given_mentions:
        dropping = [replace(stage, from_chains=True) for stage in dropping]
        stages = [linked_by(linking.pop())]
    elif unsure_down_to is None:
        stages = [MentionFinder(stored, selection)]
    else:
        counted_from = selection.threshold
        wider = replace(selection, threshold=min(unsure_down_to, counted_from))
        stages = [MentionFinder(stored, wider)]
    if singletons or dropping:
        stages += [SingletonDetector(find_singleton_model(named, stored), counted_from), *dropping]
    stages += [linked_by(found, counted_from) for found in linking]
    stages += [*([Correct(corrections, counted_from)] if corrections else []), *keeping]
    return Detector(stages, selection, lines, checks_language)


def load_singletons(
    model: Place | None = None,
    *,
    embedder: str | None = None,
    word_vectors: Place | None = None,
    threads: int | None = None,
) -> SingletonDetector:
    """Open a singleton model alone, to score mentions that you already have.

    The arguments mean what they do for `load`.
    """
    return SingletonDetector(_find(model, embedder, word_vectors, threads, SINGLETONS))


def _find(
    model: Place | None, embedder: Any, word_vectors: Any, threads: int | None, task: str
) -> StoredModel:
    for name, place in {"model": model, "embedder": embedder, "word_vectors": word_vectors}.items():
        require_place(name, place)
    try:
        options = RunOptions.given(embedder and os.fspath(embedder), word_vectors, threads)
        return find_model(expand_model_name(model), options, task)
    except (OSError, RuntimeError) as error:  # such as a name that is too long, or ~nobody
        raise TfmdError(
            f"cannot open the model ({first_line(error)}); give a model's name or folder"
        ) from error
