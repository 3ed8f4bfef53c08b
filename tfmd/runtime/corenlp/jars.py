"""Fetches CoreNLP from Maven Central. It is under the GPL, so none of it comes with tfmd."""

import logging
import os
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from tfmd.corpora.download import download
from tfmd.errors import TfmdError
from tfmd.io.storage import file_digest

log = logging.getLogger(__name__)

VERSION = "4.5.10"
NAME = f"Stanford CoreNLP {VERSION}"
REPOSITORY = "https://repo.maven.apache.org/maven2"
_STANFORD = f"edu/stanford/nlp/stanford-corenlp/{VERSION}/stanford-corenlp-{VERSION}"
JARS = {
    f"{_STANFORD}.jar": "f813ce4ed7319d79225f2a520d40733075c6b3500dd0b81ee069229e461aab43",
    f"{_STANFORD}-models.jar": "a5da9f6feb35a0fd2ea2cbe8909bede3952965b238a68c833ae3e031ed9026a0",
    f"{_STANFORD}-models-english.jar": (
        "fb260e7df725a19e6861db3df9444b4a6bbad2b2ab223d3a73d508bfadb5e159"
    ),
    "org/ejml/ejml-core/0.39/ejml-core-0.39.jar": (
        "937fb1b1a0859d88e76b5cf0b2ddc62d03198120fbf213b5cdf2d6c950abc995"
    ),
    "org/ejml/ejml-ddense/0.39/ejml-ddense-0.39.jar": (
        "28bb9c06901211de146d80ef4ef0299c5dae468a8f9d585d016c19479ed93ef2"
    ),
    "org/ejml/ejml-simple/0.39/ejml-simple-0.39.jar": (
        "7639609431b267091f81362c70897768a3b8193836206d344c08b2004934d2ef"
    ),
    "org/glassfish/jakarta.json/1.1.6/jakarta.json-1.1.6.jar": (
        "4e1414edc1d6c7dc0747d187c94b451515ed340a9b735156daa91fcefc6aa1b0"
    ),
    "joda-time/joda-time/2.13.0/joda-time-2.13.0.jar": (
        "a9b450d96d90616f9fe5657a29385b4d0077f99f8bc80841f93e2545a3cd623e"
    ),
}


class Unavailable(TfmdError):
    """This machine lacks Java, or cannot fetch CoreNLP."""


def class_path() -> str:
    """Fetch what is missing, and check every file, since each is about to be run."""
    named = os.environ.get("TFMD_CORENLP")
    folder = Path(named).expanduser() if named else user_cache_path("tfmd") / f"corenlp-{VERSION}"
    paths = {place: folder.resolve() / Path(place).name for place in JARS}
    for place, path in paths.items():
        if not path.exists():
            _fetch(place, path)
        if file_digest(path) != JARS[place]:
            raise TfmdError(f"{path}: is not the file that {NAME} has; delete it and run again")
    return os.pathsep.join(map(str, paths.values()))


def _fetch(place: str, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(".lock")):
        if path.exists():
            return
        log.info("Fetching %s for %s (GPL, 930 MB in all)", path.name, NAME)
        try:
            download(f"{REPOSITORY}/{place}", path, JARS[place])
        except TfmdError as error:
            raise Unavailable(f"{error}; put {REPOSITORY}/{place} into {path.parent}") from error
