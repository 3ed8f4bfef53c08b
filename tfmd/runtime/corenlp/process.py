"""Runs `Bridge.java` in a process of its own, and talks to it in lines of JSON."""

import atexit
import json
import logging
import shutil
import subprocess
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from tfmd.errors import TfmdError
from tfmd.runtime.corenlp.jars import NAME, Unavailable, class_path

log = logging.getLogger(__name__)

BRIDGE = Path(__file__).with_name("Bridge.java")
JAVA_OPTIONS = (
    "-Xmx5g",
    "-Xss64m",
    "-XX:+UseSerialGC",
    # CoreNLP walks sets of mentions by their addresses, which would differ from run to run.
    "-Dedu.stanford.nlp.hashset.impl=java.util.LinkedHashSet",
    "-Dedu.stanford.nlp.hashmap.impl=java.util.LinkedHashMap",
)
_INSTALL = (
    "install a JDK, 11 or later, as with: apt install default-jdk-headless, or conda install "
    "-c conda-forge openjdk"
)


def find_java() -> str:
    """A bare runtime will not do, since the bridge is compiled as it starts."""
    if not (java := shutil.which("java")):
        raise Unavailable(f"{NAME} needs Java, which is not on the PATH; {_INSTALL}")
    modules = subprocess.run([java, "--list-modules"], capture_output=True, check=False).stdout
    if b"jdk.compiler" not in modules:
        raise Unavailable(f"{java}: is too old or has no compiler, which {NAME} needs; {_INSTALL}")
    return java


class _Bridge:
    """Loading the models takes half a minute, so one process serves all requests."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: Any = None

    def ask(self, request: dict[str, Any], doc_key: str) -> dict[str, Any]:
        with self._lock:
            if self._process is None:
                self._start()
            try:
                answer = self._exchange(request, doc_key)
            except BaseException:  # else a later request could be given this one's answer
                self.stop()
                raise
        if "error" in answer:
            raise TfmdError(f"'{doc_key}': {NAME} failed ({answer['error']}); split or mend it")
        return answer

    def _start(self) -> None:
        command = [find_java(), *JAVA_OPTIONS, "-cp", class_path(), str(BRIDGE)]
        log.info("Starting %s", NAME)
        self._notices = tempfile.TemporaryFile()  # noqa: SIM115  (`stop` closes it)
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._notices
        )

    def _exchange(self, request: dict[str, Any], doc_key: str) -> dict[str, Any]:
        with suppress(BrokenPipeError):
            self._process.stdin.write(json.dumps(request).encode() + b"\n")
            self._process.stdin.flush()
        while line := self._process.stdout.readline():
            if line.startswith(b"{"):  # Java writes its own warnings here too
                return dict(json.loads(line))
        status = self._process.wait()
        self._notices.seek(0)
        notices = self._notices.read().decode(errors="replace").splitlines()
        last = next((n for n in reversed(notices) if n[:1].strip()), "no message")
        raise TfmdError(
            f"'{doc_key}': {NAME} ended with status {status} ({last[:200]}); see that 5 GB of "
            "memory are free, and run again"
        )

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            process.communicate()
            self._notices.close()


bridge = _Bridge()
atexit.register(bridge.stop)
