"""The official Kaggle client, with time limits, clear failures and no credential in any output."""

import io
import os
import re
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import redirect_stdout, suppress
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import Any

from foldwise.errors import InputError, RunError

SIGN_IN = (
    "Run `kaggle auth login`, or make a token at https://www.kaggle.com/settings/api "
    "and set KAGGLE_API_TOKEN."
)


class Refused(RunError):
    """Kaggle certainly did not take the request, so repeating it costs nothing."""


class Kaggle:
    """A signed-in client for one competition. No step may stall for more than `timeout` seconds."""

    def __init__(self, competition: str, timeout: float) -> None:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*", competition):
            raise InputError(
                f"--competition {competition!r} is not a slug. Give the last part of the "
                "contest's address, such as titanic for kaggle.com/competitions/titanic."
            )
        self._competition, self._timeout = competition, timeout
        self._api: Any = None
        for name in ("VERBOSE", "VERBOSE_OUTPUT"):  # either makes the client print credentials
            os.environ.pop(name, None)
        self._call(self._sign_in)

    def submit(self, entry: Path, message: str) -> int:
        """Send an entry exactly once, and return Kaggle's reference for it."""
        send = self._api.competition_submit
        reply = self._call(lambda: send(str(entry), message, self._competition, quiet=True))
        if reply.message == self._api.COMPETITION_SUBMIT_UPLOAD_FAILED_MESSAGE:
            raise Refused("The file did not reach Kaggle, and no entry was spent. Try again.")
        if not reply.ref:
            raise RunError(f"Kaggle gave the entry no reference: {self._quote(reply.message)}")
        return reply.ref

    def outcome(self, ref: int) -> tuple[str | None, str | None]:
        """Wait for an entry to be scored. Returns its public score and its scoring error."""
        deadline, pause = time.monotonic() + self._timeout, 0.25
        while (left := deadline - time.monotonic()) > 0:
            entry = self._call(lambda: self._look_up(ref))
            if entry and entry.status.name == "COMPLETE":
                return entry.public_score or None, None
            if entry and entry.status.name == "ERROR":
                return None, self._quote(entry.error_description or "no reason given")
            time.sleep(min(pause, left))
            pause = min(2 * pause, 15)
        raise RunError(f"Timed out: Kaggle gave no score in {self._timeout:g} seconds.")

    def download(self, folder: Path) -> None:
        """Unpack the competition's files into an empty folder."""

        def received() -> int:
            return sum(path.stat().st_size for path in folder.rglob("*"))

        fetch = self._api.competition_download_files
        self._call(lambda: fetch(self._competition, str(folder), unzip=True), received)

    def _sign_in(self) -> None:
        try:
            self._api = import_module("kaggle").KaggleApi()
            self._api.authenticate()
        except ImportError as error:
            raise Refused(
                f"The Kaggle client is not fully installed ({error}). "
                "Run: pip install 'kaggle>=2.2.5' six"
            ) from None
        except SystemExit:
            raise Refused(f"No valid Kaggle credentials were found. {SIGN_IN}") from None

    def _look_up(self, ref: int) -> Any:
        try:
            return self._api.get_submission(ref)
        except OSError as error:
            if _status(error) == 404:  # a new entry takes a moment to appear
                return None
            raise

    def _call(self, work: Callable[[], Any], progress: Callable[[], int] = lambda: 0) -> Any:
        """The client's requests have no time-out, so they run on a thread that can be left."""
        result: Future[Any] = Future()

        def attempt() -> None:
            try:
                result.set_result(work())
            except BaseException as error:
                result.set_exception(error)

        with redirect_stdout(io.StringIO()):  # the client prints signed addresses
            Thread(target=attempt, daemon=True).start()
            seen = 0
            while not wait([result], self._timeout).done:
                if seen == (seen := progress()):
                    raise RunError(f"Timed out: Kaggle was silent for {self._timeout:g} seconds.")
        if error := result.exception():
            raise self._explain(error) from None
        return result.result()

    def _explain(self, error: BaseException) -> BaseException:
        if isinstance(error, RunError):
            return error
        status = _status(error)
        if status is None:  # the error's own text can quote a header, and so a credential
            cause = getattr(error, "strerror", None)
            cause = cause if isinstance(cause, str) else type(error).__name__
            return RunError(f"The exchange with Kaggle broke off ({cause}).")
        reason = self._quote(_body(error).get("message", "no reason given"))
        said = f"Kaggle answered HTTP {status}: {reason}"
        page = f"https://www.kaggle.com/competitions/{self._competition}"
        if status >= 500 or status == 408:
            return RunError(said)
        if status == 401:
            return Refused(f"{said}\nIt did not accept your credentials. {SIGN_IN}")
        if re.search("daily|per day|allowance|today", reason, re.IGNORECASE):
            return Refused(f"{said}\nThe daily limit is reached. Try again tomorrow.")
        if status == 403 or "rules" in reason.lower():
            return Refused(f"{said}\nJoin the contest and accept its rules at {page}/rules")
        return Refused(f"{said}\nCheck that the contest exists and is open: {page}")

    def _quote(self, text: str) -> str:
        """Kaggle's words, without any credential that they echo."""
        for name in ("key", "token", "api_token"):
            if secret := getattr(self._api, "config_values", {}).get(name):
                text = text.replace(secret, "***")
        return repr(text)


def _body(error: Any) -> dict[str, Any]:
    with suppress(ValueError, AttributeError, TypeError):
        body = error.response.json()
        return {**body.get("error", body)}
    return {}


def _status(error: BaseException) -> int | None:
    """An HTTP error's status. Kaggle may put it in the body of a reply marked 200."""
    status = getattr(getattr(error, "response", None), "status_code", None)
    return _body(error).get("code") if status == 200 else status
