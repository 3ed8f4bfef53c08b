"""A real Label Studio and Chromium, against `tfmd serve`: make check-labelstudio."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from served import CONFIG, STORY, Client, annotated, as_a_command, until

from tfmd.formats import read_documents

pytestmark = pytest.mark.labelstudio

USER, PASSWORD, KEY = "ada@example.org", "only-for-this-test", "0123456789abcdef"
SETTINGS = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    # By default it calls no backend or webhook on loopback.
    "ML_BLOCK_LOCAL_IP": "false",
    "SSRF_PROTECTION_ENABLED": "false",
    # It allows one to three seconds, which a loaded machine may need.
    **dict.fromkeys(("ML_TIMEOUT_HEALTH", "ML_TIMEOUT_SETUP", "WEBHOOK_TIMEOUT"), "60"),
}
NAMES = ["Ada", "Tom", "Mary Shaw", "Ivan", "Noor", "Paul Roy", "Lena", "Omar", "Jane", "Hugo"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


class Studio(Client):
    def api(self, path, body=None):
        headers = {"Authorization": f"Token {KEY}", "Content_Type": "application/json"}
        reply = self(f"/api/{path}", body, **headers)
        assert reply.status < 300, reply.body
        return json.loads(reply.body)

    def project(self, backend, texts, **login):
        """Return its number, and those of its tasks."""
        number = self.api("projects/", {"title": "Theirs", "label_config": CONFIG})["id"]
        tasks = [{"title": "A title", "article": text} for text in texts]
        made = self.api(f"projects/{number}/import?return_task_ids=true", tasks)
        self.api("ml/", {"project": number, "url": backend, "title": "tfmd", **login})
        assert self.api(f"ml/?project={number}")[0]["readable_state"] == "Connected"
        return number, made["task_ids"]

    def suggestions(self, project, task):
        chosen = {"selectedItems": {"all": False, "included": [task]}}
        self.api(f"dm/actions?id=retrieve_tasks_predictions&project={project}", chosen)
        latest = max(self.api(f"predictions/?task={task}"), key=lambda found: found["id"])
        values = (result["value"] for result in latest["result"])
        return latest["model_version"], [(value["text"], *value["labels"]) for value in values]


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    home, studio = tmp_path_factory.mktemp("studio"), Studio(free_port())
    command = [Path(os.environ["TFMD_TEST_TOOL"], "environment/bin/label-studio"), "start"]
    command += ["--no-browser", "--internal-host", "127.0.0.1", "--port", str(studio.port)]
    command += ["--data-dir", home, "--username", USER, "--password", PASSWORD]
    command += ["--user-token", KEY, "--enable-legacy-api-token"]
    settings = os.environ | SETTINGS | {"PYTHONPATH": "", "LABEL_STUDIO_BASE_DATA_DIR": str(home)}

    def is_up():
        assert process.poll() is None, (home / "log").read_text()
        with suppress(ConnectionError):
            return studio("/health").status == 200

    with (
        (home / "log").open("wb") as log,
        subprocess.Popen(command, env=settings, cwd=home, stdout=log, stderr=log) as process,
    ):
        try:
            until(is_up, pause=1)
            yield studio
        finally:
            process.kill()


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=[only_loopback]
        )
        page = browser.new_page()
        page.set_default_timeout(180_000)
        yield page


def test_an_annotator_sees_suggestions_and_submits_them(studio, page):
    wanted = ["Ada", "her bicycle", "her", "The miller", "Galway"]
    options = "--map", "person=PER", "--chains", "--token", "secret", "--learn", "learning"
    with as_a_command(*options) as client:
        backend = f"http://127.0.0.1:{client.port}/token/secret/labelstudio"
        project, (task,) = studio.project(backend, [STORY.replace("\n", "\r\n")])
        page.goto(f"http://127.0.0.1:{studio.port}/user/login/")
        page.fill("[name=email]", USER)
        page.fill("[name=password]", PASSWORD)
        page.keyboard.press("Enter")
        page.wait_for_url(lambda address: "login" not in address)
        page.goto(f"http://127.0.0.1:{studio.port}/projects/{project}/data?labeling=1")
        page.wait_for_selector(".htx-highlight")
        page.screenshot(path=Path(os.environ["TFMD_TEST_TOOL"], "suggestions.png"))
        assert set(page.locator(".htx-highlight").all_text_contents()) >= set(wanted) - {wanted[1]}
        page.get_by_role("button", name="Submit").first.click()
        until(lambda: list(Path("learning/corrections").glob("*.jsonlines")), patience=180)
    (submitted,) = studio.api(f"tasks/{task}/annotations/")
    assert "relation" in [result["type"] for result in submitted["result"]]
    (kept,) = read_documents("learning/corrections")
    assert {(mention.text, mention.label) for mention in kept.mentions} == set(
        zip(wanted, ["PER", "Object", "PER", "PER", "Ort"], strict=True)
    )


def test_the_token_may_be_label_studios_password(studio):
    login = {"auth_method": "BASIC_AUTH", "basic_auth_user": "any", "basic_auth_pass": "secret"}
    with as_a_command("--token", "secret") as client:
        backend = f"http://127.0.0.1:{client.port}/labelstudio"
        with pytest.raises(AssertionError, match="authentication parameters"):
            studio.project(backend, [STORY])
        project, (task,) = studio.project(backend, [STORY], **login)
        assert studio.suggestions(project, task)[1] == [
            ("Ada", "PER"),
            ("her bicycle", "Object"),
            ("her", "PER"),
            ("The miller", "PER"),
            ("Galway", "Ort"),
        ]


def test_the_server_learns_the_projects_scheme_also_when_it_is_killed(studio):
    """This project marks names, but no pronouns or things."""
    texts = [f"{name} sold her bicycle in Galway, and then she left." for name in [*NAMES, "Rosa"]]
    arguments, port = ("--map", "person=PER", "--learn", "learning"), free_port()
    with as_a_command(*arguments, port=port) as client:
        project, tasks = studio.project(f"http://127.0.0.1:{port}/labelstudio", texts)
        first, shown = studio.suggestions(project, tasks[-1])
        assert ("she", "PER") in shown
        for task, text, name in zip(tasks, texts, NAMES, strict=False):
            event = annotated(task, text, (name, "PER"), ("Galway", "Ort"))
            studio.api(f"tasks/{task}/annotations/", {"result": event["annotation"]["result"]})
        (adapting,) = until(psutil.Process(client.process.pid).children)
    until(lambda: not adapting.is_running() or adapting.status() == psutil.STATUS_ZOMBIE, 120)
    with as_a_command(*arguments, port=port) as client:
        assert client.learning["texts"] == len(NAMES)

        def has_ended():
            assert client.find("Ada ran.").status == 200
            return (state := client.learning)["last_round"] or state["error"]

        until(has_ended, patience=1800, pause=1)
        assert not (state := client.learning)["error"]
        assert state["last_round"]["f1_after"] > state["last_round"]["f1_before"]
        version, shown = studio.suggestions(project, tasks[-1])
        assert version != first and shown == [("Rosa", "PER"), ("Galway", "Ort")]
