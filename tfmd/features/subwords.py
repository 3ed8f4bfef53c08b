"""One token to its subwords' ids, by the encoder's own tokenizer.

Control pieces are never read from a text, so that a user's `[SEP]` or `<s>` is ordinary text.
"""

import json
import re
from collections.abc import Callable
from typing import Any

from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from tfmd.models.identities import WordpieceVocabulary

Subwords = Callable[[str], list[int]]
_CLOSING = re.compile(r"[,.;:!?)\]}%”’]+|['’]\w{1,2}|n['’]t")  # written with no space before
_SPACE = "▁"  # as SentencePiece writes it


def subwords_of(vocabulary: WordpieceVocabulary) -> Subwords:
    if not vocabulary.tokenizer:
        return _wordpiece(vocabulary)
    stored = json.loads(vocabulary.tokenizer)
    if '"ByteLevel"' in json.dumps(stored.get("pre_tokenizer")):
        return _byte_pairs(vocabulary)
    return _as_stored(stored, vocabulary.pieces)


def _wordpiece(vocabulary: WordpieceVocabulary) -> Subwords:
    ids = {piece: index for index, piece in enumerate(vocabulary.pieces)}
    tokenizer = Tokenizer(models.WordPiece(ids, unk_token="[UNK]"))
    as_bert = normalizers.BertNormalizer(
        handle_chinese_chars=vocabulary.splits_chinese,
        lowercase=vocabulary.lowercase,
        strip_accents=vocabulary.strip_accents,
    )
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFC(), as_bert])
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    return lambda token: tokenizer.encode(token).ids


def _byte_pairs(vocabulary: WordpieceVocabulary) -> Subwords:
    tokenizer = Tokenizer(Tokenizer.from_str(vocabulary.tokenizer).model)
    tokenizer.normalizer = normalizers.NFC()
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    return lambda token: tokenizer.encode(token if _CLOSING.fullmatch(token) else f" {token}").ids


def _as_stored(stored: dict[str, Any], pieces: list[str]) -> Subwords:
    """Such as XLM-R's SentencePiece."""
    model = stored["model"]
    controls = {token["content"] for token in stored.get("added_tokens") or [] if token["special"]}
    if isinstance(model["vocab"], list):  # a unigram model would find them; no word has a space
        model["vocab"] = [[f" {p}" if p in controls else p, score] for p, score in model["vocab"]]
    unused = dict.fromkeys(("truncation", "padding", "post_processor"))
    tokenizer = Tokenizer.from_str(json.dumps(stored | unused | {"added_tokens": []}))
    nfc, own = normalizers.NFC(), tokenizer.normalizer
    tokenizer.normalizer = normalizers.Sequence([nfc, own]) if own else nfc

    def encode(token: str) -> list[int]:
        ids = tokenizer.encode(token).ids
        if ids and pieces[ids[0]].startswith(_SPACE) and _CLOSING.fullmatch(token):
            plain = tokenizer.normalizer.normalize_str(token).removeprefix(_SPACE)
            return [piece.id for piece in tokenizer.model.tokenize(plain)]
        return ids

    return encode
