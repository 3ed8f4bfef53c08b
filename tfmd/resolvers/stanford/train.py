"""Gets one of CoreNLP's systems ready, and gives it a folder like any model's."""

import numpy as np

from tfmd.models.folder import WEIGHTS, write_arrays
from tfmd.nn.run_folder import Trained, TrainingRun, prepare_folder
from tfmd.resolvers.stanford.settings import StanfordDescription
from tfmd.resolvers.upstream import keep_copies, upstream_models
from tfmd.runtime.corenlp.jars import class_path
from tfmd.runtime.corenlp.process import find_java


def train(run: TrainingRun) -> Trained:
    settings, folder = run.experiment.settings, run.experiment.folder
    find_java()
    class_path()
    upstream = upstream_models(settings)
    description = prepare_folder(run, StanfordDescription(settings))
    keep_copies(upstream, folder)
    kept = {"step": 0, "dev": {}}
    write_arrays(folder / WEIGHTS, {"none": np.zeros(1, np.float32)}, kept)
    return description, kept
