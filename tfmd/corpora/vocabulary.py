"""Reads a pretrained encoder's vocabulary."""

import json
import os
from pathlib import Path

from tokenizers import Tokenizer

from tfmd.errors import TfmdError, first_line
from tfmd.io.storage import read_json
from tfmd.io.textfile import decode, read_bytes, split_lines
from tfmd.models.identities import WordpieceVocabulary

PIECES, TOKENIZER = "vocab.txt", "tokenizer.json"


def vocabulary_file(folder: Path) -> Path:
    only_tokenizer = (folder / TOKENIZER).exists() and not (folder / PIECES).exists()
    return folder / (TOKENIZER if only_tokenizer else PIECES)


def read_vocabulary(folder: Path) -> WordpieceVocabulary:
    path = vocabulary_file(folder)
    vocabulary = _from_pieces(path) if path.name == PIECES else _from_tokenizer(path)
    for control in vocabulary.controls:
        if control not in vocabulary.pieces:
            raise TfmdError(f"{path}: has no {control}; supply the model's own vocabulary")
    return vocabulary


def _from_pieces(path: Path) -> WordpieceVocabulary:
    pieces = split_lines(decode(read_bytes(path), os.fspath(path)).rstrip("\r\n"))
    options_path = path.with_name("tokenizer_config.json")
    options = read_json(options_path, "fetch it again") if options_path.exists() else {}
    cased = any(piece != piece.lower() for piece in pieces if not piece.startswith("["))
    lowercase = options.get("do_lower_case", not cased)
    accents, chinese = options.get("strip_accents"), options.get("tokenize_chinese_chars", True)
    return WordpieceVocabulary(pieces, lowercase, accents, splits_chinese=chinese)


def _from_tokenizer(path: Path) -> WordpieceVocabulary:
    stored = read_json(path, "fetch it again")
    text = json.dumps(stored)
    try:
        ids = Tokenizer.from_str(text).get_vocab(with_added_tokens=False)
        by_id = {number: piece for piece, number in ids.items()}
        pieces = [by_id.get(number, "") for number in range(max(by_id) + 1)]
    except Exception as error:  # the library raises no narrower kind
        raise TfmdError(
            f"{path}: is no tokenizer of a BERT or a RoBERTa ({first_line(error)}); supply the "
            "model's own"
        ) from error
    normalizer = stored.get("normalizer") or {}
    if "max_input_chars_per_word" in stored["model"] and normalizer.get("type") == "BertNormalizer":
        accents, chinese = normalizer.get("strip_accents"), normalizer["handle_chinese_chars"]
        return WordpieceVocabulary(pieces, normalizer["lowercase"], accents, splits_chinese=chinese)
    return WordpieceVocabulary(pieces, False, tokenizer=text)
