"""Documents for the page's tests, and what a reader sees of them."""

from dataclasses import replace

from tfmd import Mention
from tfmd.formats import write_documents
from tfmd.formats.texts.text import from_text


def show(tab, *documents, threshold=0.0, **window):
    write_documents(documents, "page.html", "html", threshold=threshold)
    tab.open("about:blank")  # or the same page would come back with the last test's choices
    tab.open("page.html", **window)


def marked(text, labels, key="story", chains=()):
    """Each word in `labels` is a mention wherever it stands. Each of `chains` lists words."""
    document = from_text(text, key)
    mentions = [
        Mention(at, at, score=0.9, label=labels[word])
        for at, word in enumerate(document.tokens)
        if word in labels
    ]
    document = document.with_mentions(mentions)
    clusters = [[m.span for m in document.mentions if m.text in words] for words in chains]
    return replace(document, clusters=clusters)


def book(paragraphs):
    """Ada is in its first, middle and last paragraphs. Each pear is an entity of its own."""
    parts = ["The miller sold a pear. " * (1 + at % 7) for at in range(paragraphs)]
    parts[0] += "Ada came."
    parts[paragraphs // 2] += "Then she met Quillon there."
    parts[-1] += "Nobody saw her."
    labels = dict.fromkeys(["miller", "Ada", "she", "her", "Quillon"], "person") | {"pear": "plant"}
    return marked("\n\n".join(parts), labels, chains=[["miller"], ["Ada", "she", "her"]])


def rows(tab, name):
    return tab.value(f"all('#{name} .row').map(row => [...row.children].map(c => c.textContent))")


def selected_in_view(tab):
    tab.settle(9)
    return tab.value("all('mark.selected').filter(isInView).map(mark => mark.textContent)")
