"""Neural mention detection (Yu, Bohnet and Poesio 2020) in TensorFlow 2."""

from tfmd.document import Document, Mention
from tfmd.errors import TfmdError

__version__ = "0.1.0"
__all__ = ["Document", "Mention", "TfmdError"]
