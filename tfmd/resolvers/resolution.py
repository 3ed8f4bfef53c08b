"""What a resolver makes of a document, and how that is scored."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from tfmd.corpora.reading import Corpus
from tfmd.document import Document, Mention, Span
from tfmd.metrics.evaluation import Evaluation
from tfmd.metrics.mentions import Counts
from tfmd.metrics.report import coreference_report, score_report


@dataclass(frozen=True)
class Resolution:
    chains: list[list[Span]]
    considered: list[Mention]
    """The spans that were kept for linking, whether or not they were linked."""

    def on(self, document: Document, mentions: Iterable[Mention] | None = None) -> Document:
        """The document with these chains, and with `mentions` or else the linked ones."""
        if mentions is None:
            linked = {span for chain in self.chains for span in chain}
            mentions = (mention for mention in self.considered if mention.span in linked)
        return replace(document, clusters=self.chains, gold=None, voices=None).with_mentions(
            mentions
        )

    def on_all_mentions(self, document: Document) -> Document:
        """The document with its own mentions, of which each unlinked one is a cluster."""
        alone = {m.span for m in document.mentions} - {s for chain in self.chains for s in chain}
        clusters = sorted(self.chains + [[span] for span in alone])
        return replace(self.on(document, document.mentions), clusters=clusters)


def chains_of(spans: list[Span], antecedents: list[int]) -> list[list[Span]]:
    """Those of several mentions. A mention that starts a chain is its own antecedent."""
    chains: list[list[Span]] = []  # one for each mention, which those of a chain share
    for mention, antecedent in enumerate(antecedents):
        chains.append(chains[antecedent] if antecedent < mention else [])
        chains[-1].append(spans[mention])
    return sorted(sorted(c) for s, c in zip(spans, chains, strict=True) if c[0] == s and c[1:])


def kept_spans(resolved: Iterable[tuple[Document, Resolution]]) -> Counts:
    """The spans that were kept for linking, against the documents' linked mentions."""
    total = Counts()
    for document, resolution in resolved:
        gold, kept = document.linked_spans, {mention.span for mention in resolution.considered}
        total += Counts(len(gold), len(kept), len(gold & kept))
    return total


def scored(corpus: Corpus, resolutions: list[Resolution], context: dict[str, str]) -> Evaluation:
    """Singletons are left out of gold, since a resolver predicts none."""
    resolved = list(zip(corpus.documents, resolutions, strict=True))
    pairs = [(gold, resolution.on(gold)) for gold, resolution in resolved]
    report = score_report(pairs, singletons=False) | coreference_report(pairs, singletons=False)
    report |= context | {"kept": kept_spans(resolved).as_dict()}
    considered = [(gold, replace(gold, mentions=found.considered)) for gold, found in resolved]
    return Evaluation(report, pairs, [predicted for _, predicted in pairs], considered=considered)
