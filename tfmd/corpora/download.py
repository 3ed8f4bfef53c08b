"""Downloads that fail fast, show progress and keep nothing unchecked."""

import http.client
import logging
import ssl
import threading
import urllib.error
import urllib.request
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from tfmd.errors import TfmdError, first_line
from tfmd.io.progress import progress_bar

CONNECT_SECONDS = 5
_STALL_SECONDS = 60
_NETWORK_ERRORS = (OSError, http.client.HTTPException)


def require_reachable(url: str) -> None:
    """Raise within seconds unless the server answers. Libraries retry for minutes instead."""
    outcome: list[str | None] = []

    def ask() -> None:
        try:
            request = urllib.request.Request(urljoin(url, "/"), method="HEAD")
            urllib.request.urlopen(request, timeout=CONNECT_SECONDS).close()
            outcome.append(None)
        except urllib.error.HTTPError:  # an answer all the same
            outcome.append(None)
        except _NETWORK_ERRORS as error:
            outcome.append(str(getattr(error, "reason", error)))

    # In a thread, because no time-out applies to looking up a name.
    asking = threading.Thread(target=ask, daemon=True)
    asking.start()
    asking.join(CONNECT_SECONDS)
    if failure := (outcome[0] if outcome else f"no answer in {CONNECT_SECONDS} s"):
        raise TfmdError(f"{urlsplit(url).netloc} cannot be reached: {failure}")


def download(url: str, path: Path, sha256: str | None = None) -> None:
    """Fetch `url` to `path`. Without `sha256`, the caller checks the content."""
    require_reachable(url)
    import pooch  # slow to import

    pooch.get_logger().setLevel(logging.WARNING)
    bar = progress_bar(desc=path.name, unit="B", unit_scale=True)
    trusted = ssl.get_default_verify_paths().cafile or True  # a company may have added its own
    fetch = pooch.HTTPDownloader(bar, chunk_size=1 << 18, timeout=_STALL_SECONDS, verify=trusted)
    try:
        with bar:
            pooch.retrieve(url, sha256, path.name, path.parent, downloader=fetch)
        path.chmod(0o644)  # it came as a private temporary file, and the folder may be shared
    except OSError as error:
        raise TfmdError(f"{url} could not be fetched: {first_line(error)}") from error
    except ValueError:
        raise TfmdError(f"{url} does not have the expected checksum") from None
