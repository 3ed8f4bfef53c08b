"""The server's page for pasting a text, as a reader uses it in headless Chromium."""

import csv
import json
import re
import zlib
from pathlib import Path

import pytest
from served import in_this_process, until

TEXT = (
    "😀 Ada sold her bicycle to Tom <b>today</b>. It rained all the way, as it does in the north. "
    "Nora was sorry to see it go, and that was that."
)
SOON = 60


@pytest.fixture(scope="module")
def client():
    with in_this_process(max_characters=5000, served={"model": "english-2"}) as client:
        yield client


def visit(tab, client, path="/", **window):
    tab.open(f"http://127.0.0.1:{client.port}/health")
    tab.value("sessionStorage.clear()")
    tab.open(f"http://127.0.0.1:{client.port}{path}", **window)


def answered(tab):
    until(lambda: tab.text("#status") != "Working…", SOON)
    return tab.text("#status")


def paste(tab, text):
    tab.type("textarea", text)
    tab.press("Ctrl+Enter")
    return answered(tab)


def forget_refusals(tab):
    assert {error["entry"]["source"] for error in tab.take_errors()} == {"network"}


def mentions(client, **options):
    (record,) = client.find(TEXT, **options).json["documents"]
    return sorted(mention["text"] for mention in record["mentions"])


def download(tab, name):
    return tab.download(lambda: tab.click(f"[value='{name}']"))


def table(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_it_loads_nothing_from_elsewhere(client):
    page = client("/")
    assert re.findall(r"""(?:src|href)=["']([^"']*)""", page.body.decode()) == ["data:,", "docs"]
    assert page.headers["Content-Security-Policy"].startswith("default-src 'none'")


def test_the_result_follows_the_options_and_the_slider_and_can_be_taken_away(tab, client):
    visit(tab, client, height=500)
    assert paste(tab, TEXT) == "" and tab.text("main") == TEXT and tab.texts("b") == []
    assert sorted(tab.texts("mark")) == mentions(client)
    assert tab.text("#slider + output") == "0.50" and tab.texts("#entities .row") == []
    tab.click("[name=chains]")
    assert answered(tab) == "" and "Ada" in "".join(tab.texts("#entities .row"))
    (record,) = client.find(TEXT, chains=True).json["documents"]
    saved = json.loads(download(tab, "mentions.json").read_text("utf-8"))
    assert (saved["text"], saved["clusters"]) == (TEXT, record["clusters"])
    assert len(table(download(tab, "entities.csv"))) == len(record["clusters"])
    tab.slide("#slider", 0.05)
    assert sorted(tab.texts("mark")) == mentions(client, threshold=0.05) != mentions(client)
    shown = sorted(tab.texts("mark"))
    assert sorted(row["text"] for row in table(download(tab, "mentions.csv"))) == shown
    page = download(tab, "mentions.html")
    tab.click("mark", "Nora")
    assert tab.value("isUncovered(one('#details'))") and "Nora · person" in tab.text("#details")
    tab.open(str(page))
    assert sorted(tab.texts("mark")) == shown and tab.texts("form") == []


def test_the_result_stays_after_a_refusal_and_after_back(tab, client, monkeypatch):
    visit(tab, client)
    tab.click("[name=chains]")
    paste(tab, TEXT)
    assert "has 5,001 characters" in paste(tab, "a" * 5001) and tab.text("main") == TEXT
    forget_refusals(tab)
    Path("elsewhere.html").write_text("Elsewhere")
    tab.open("elsewhere.html")
    monkeypatch.setattr(client.service, "find", None)  # it need not be computed again
    tab.back()
    assert tab.text("main") == TEXT and tab.value("one('[name=chains]').checked")
    assert tab.value("one('textarea').value") == "a" * 5001
    assert table(download(tab, "mentions.csv"))[0]["text"] == "Ada"


def test_a_result_that_the_browser_cannot_store_is_asked_for_again(tab, client):
    visit(tab, client)
    paste(tab, TEXT)
    tab.value("sessionStorage.removeItem('reply')")
    tab.open(f"http://127.0.0.1:{client.port}/")
    assert answered(tab) == "" and tab.text("main") == TEXT


def test_it_prints_whole(tab, client):
    visit(tab, client)
    paste(tab, "Ada ran.\n\n" * 120)
    streams = re.findall(rb"(?s)/FlateDecode\n/Length \d+>> stream\n(.*?)\nendstream", tab.pdf())
    notes = sum(zlib.decompress(stream).count(b" 10 Tf") for stream in streams)
    assert notes == len(tab.texts("mark")) == 120


def test_corrections_reach_the_files_and_outlast_a_change_of_options(tab, client):
    visit(tab, client)
    tab.click("[name=chains]")
    paste(tab, TEXT)
    tab.click("mark", "Nora")
    tab.press("c", "ArrowDown", "Tab")
    tab.write("Nora Byrne")
    tab.press("Enter")
    assert "Nora Byrne" in [row["name"] for row in table(download(tab, "entities.csv"))]
    for is_named in (False, True):
        tab.click("[name=chains]")
        assert answered(tab) == "" and ("Nora Byrne" in tab.texts("#entities .name")) == is_named
    assert tab.value("one('#save').matches('.unsaved')")
    tab.browser.dialogs.clear()
    paste(tab, "Nora ran.")
    assert tab.browser.dialogs == ["confirm"] and tab.texts("#entities .name") == ["Nora"]


def test_it_asks_for_the_token(tab):
    with in_this_process(token="s3 crét") as client:
        visit(tab, client, "/token/wrong/")
        until(lambda: "needs the token" in tab.text("#status"), SOON)
        for token, message in (("s3", "That token is wrong."), ("s3 crét", "")):
            assert tab.value("document.activeElement.id") == "token"
            tab.type("#token", token)
            tab.press("Enter")
            until(lambda: tab.text("#status") == message, SOON)  # noqa: B023
        assert paste(tab, "Ada ran.") == "" and tab.texts("mark") == ["Ada"]
        forget_refusals(tab)
        visit(tab, client, "/token/s3%20cr%C3%A9t/")
        assert paste(tab, "Bo ran.") == "" and tab.texts("mark") == ["Bo"]
