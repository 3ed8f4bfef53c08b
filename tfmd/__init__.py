"""Neural mention detection (Yu, Bohnet and Poesio 2020) in TensorFlow 2."""

import logging
from importlib import import_module
from typing import TYPE_CHECKING, Any

from tfmd.document import Document, Entity, Mention, Quotation, Section
from tfmd.document.resolving.replacing import Replacement, Resolved
from tfmd.errors import PrintableNotices, TfmdError

if TYPE_CHECKING:
    from tfmd.across.joining import SharedEntity, entities_across
    from tfmd.corrections.applying import Corrections
    from tfmd.document.network import Edge, Network, Node, Passage, network_of
    from tfmd.integrations.pandas import to_pandas
    from tfmd.pipeline.detector import Detector
    from tfmd.pipeline.loading import load, load_singletons
    from tfmd.runtime.stages import Stage
    from tfmd.singletons.predict import SingletonDetector

__version__ = "0.1.0"
__all__ = [
    "Corrections",
    "Detector",
    "Document",
    "Edge",
    "Entity",
    "Mention",
    "Network",
    "Node",
    "Passage",
    "Quotation",
    "Replacement",
    "Resolved",
    "Section",
    "SharedEntity",
    "SingletonDetector",
    "Stage",
    "TfmdError",
    "entities_across",
    "load",
    "load_singletons",
    "network_of",
    "to_pandas",
]
_MODULES = {
    **dict.fromkeys(("SharedEntity", "entities_across"), "tfmd.across.joining"),
    **dict.fromkeys(("Edge", "Network", "Node", "Passage", "network_of"), "tfmd.document.network"),
    "Corrections": "tfmd.corrections.applying",
    "Detector": "tfmd.pipeline.detector",
    "SingletonDetector": "tfmd.singletons.predict",
    "Stage": "tfmd.runtime.stages",
    "load": "tfmd.pipeline.loading",
    "load_singletons": "tfmd.pipeline.loading",
    "to_pandas": "tfmd.integrations.pandas",
}
logging.getLogger(__name__).addHandler(PrintableNotices())


def __getattr__(name: str) -> Any:
    """Import on first use, so that `tfmd --help` and the top-level scripts need no package."""
    if name == "spark":
        return import_module("tfmd.spark")
    if name not in _MODULES:
        raise AttributeError(f"module 'tfmd' has no attribute '{name}'")
    return getattr(import_module(_MODULES[name]), name)
