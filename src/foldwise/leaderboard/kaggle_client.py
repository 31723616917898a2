"""The official Kaggle client, with time limits, clear failures and no credential in any output."""

import io
import os
import re
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import redirect_stdout, suppress
from importlib import import_module, metadata
from pathlib import Path
from threading import Thread
from typing import Any

from foldwise.errors import InputError, RunError

SIGN_IN = (
    "Run `kaggle auth login`, or make a token at https://www.kaggle.com/settings/api "
    "and set KAGGLE_API_TOKEN."
)
# An older client can send an entry, but not ask for its score.
OLDEST_CLIENT = "2.2.5"
INSTALL = f'Run: pip install --upgrade "kaggle>={OLDEST_CLIENT}" six'
# On Windows a wait for a thread ignores Ctrl-C until it ends, so waits are this short.
_WAIT_SECONDS = 0.1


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
        _require_recent_client()
        for name in ("VERBOSE", "VERBOSE_OUTPUT"):  # either makes the client print credentials
            os.environ.pop(name, None)
        self._call(self._sign_in)

    def transfer(self, entry: Path) -> str:
        """Put a file on Kaggle's storage, which spends no entry. Returns its token."""
        place = self._call(
            lambda: self._request(
                "start_submission_upload",
                file_name=entry.name,
                content_length=entry.stat().st_size,
                last_modified_epoch_seconds=int(entry.stat().st_mtime),
            )
        )
        result = self._call(lambda: self._api.upload_complete(str(entry), place.create_url, True))
        results = import_module("kaggle.models.kaggle_models_extended").ResumableUploadResult
        if result != results.COMPLETE:
            raise RunError("The file did not reach Kaggle.")
        return place.token

    def submit(self, token: str, message: str) -> int:
        """Spend an entry on a transferred file, and return Kaggle's reference for it."""
        reply = self._call(
            lambda: self._request(
                "create_submission", blob_file_tokens=token, submission_description=message
            )
        )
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

    def metric(self) -> str:
        """Kaggle's name for the competition's metric, or "" if it gives none."""
        with suppress(RunError):
            return self._call(lambda: self._request("get_competition")).evaluation_metric or ""
        return ""

    def _request(self, method: str, **fields: Any) -> Any:
        """One call of the API. The method get_competition takes an ApiGetCompetitionRequest."""
        types = import_module("kagglesdk.competitions.types.competition_api_service")
        request = getattr(types, f"Api{method.title().replace('_', '')}Request")()
        for name, value in {"competition_name": self._competition, **fields}.items():
            setattr(request, name, value)
        with self._api.build_kaggle_client() as client:
            return getattr(client.competitions.competition_api_client, method)(request)

    def _sign_in(self) -> None:
        try:
            self._api = import_module("kaggle").KaggleApi()
            self._api.authenticate()
        except ImportError as error:
            raise Refused(f"The Kaggle client is incomplete ({error}). {INSTALL}") from None
        except SystemExit:
            raise Refused(f"No valid Kaggle credentials were found. {SIGN_IN}") from None

    def _look_up(self, ref: int) -> Any:
        try:
            return self._api.get_submission(ref)
        except OSError as error:
            if _status(error) in (404, 429):  # too early to be there, or asked too often
                return None
            raise

    def _call(self, work: Callable[[], Any], progress: Callable[[], int] = lambda: 0) -> Any:
        result = self._attempt(work, progress)
        if error := result.exception():
            raise self._explain(error) from None
        return result.result()

    def _attempt(
        self, work: Callable[[], Any], progress: Callable[[], int] = lambda: 0
    ) -> Future[Any]:
        """The client's requests have no time-out, so they run on a thread that can be left."""
        result: Future[Any] = Future()

        def run() -> None:
            try:
                result.set_result(work())
            except BaseException as error:
                result.set_exception(error)

        with redirect_stdout(io.StringIO()):  # the client prints signed addresses
            Thread(target=run, daemon=True).start()
            seen, deadline = 0, time.monotonic() + self._timeout
            while not wait([result], _WAIT_SECONDS).done:
                if time.monotonic() < deadline:
                    continue
                if progress() == seen:
                    raise RunError(f"Timed out: Kaggle was silent for {self._timeout:g} seconds.")
                seen, deadline = progress(), time.monotonic() + self._timeout
        return result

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
        if status >= 500 or status == 408:
            return RunError(said)
        return Refused(f"{said}\n{self._advice(status, reason.lower())}")

    def _advice(self, status: int, reason: str) -> str:
        page = f"https://www.kaggle.com/competitions/{self._competition}"
        join = f"Join the contest and accept its rules at {page}/rules"
        if status == 401:
            return f"It did not accept your credentials. {SIGN_IN}"
        if "notebook" in reason:
            return (
                "This is a code competition, which takes no uploaded file. Run foldwise in a "
                f"notebook at {page}/code, and submit that notebook."
            )
        if re.search("daily|per day|allowance|today", reason):
            return "The daily limit is reached. Try again tomorrow."
        if status == 429:
            return "Kaggle's rate limit was reached. Wait a few minutes, then try again."
        if "rules" in reason:
            return join
        if status not in (403, 404):
            return f"Check that the contest is open: {page}"
        # A mistyped slug is forbidden too, but only a real contest has a record to show.
        spelling = f"Check the spelling of --competition against the contest's address: {page}"
        with suppress(RunError):
            error = self._attempt(lambda: self._request("get_competition")).exception()
            if error is None:
                return join
            if _status(error) in (403, 404):
                return f"You can see no contest called {self._competition!r}. {spelling}"
        return f"{spelling}\n{join}"

    def _quote(self, text: str) -> str:
        """Kaggle's words, without any credential that they echo."""
        for name in ("key", "token", "api_token"):
            if secret := getattr(self._api, "config_values", {}).get(name):
                text = text.replace(secret, "***")
        return repr(text)


def _require_recent_client() -> None:
    """Asks the installer's record, as importing the client already signs in."""
    try:
        version = metadata.version("kaggle")
    except metadata.PackageNotFoundError:
        raise Refused(f"The Kaggle client is not installed. {INSTALL}") from None
    if _release(version) < _release(OLDEST_CLIENT):
        raise Refused(f"The Kaggle client {version} is too old, so nothing was sent. {INSTALL}")


def _release(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)[:3]]


def _body(error: Any) -> dict[str, Any]:
    with suppress(ValueError, AttributeError, TypeError):
        body = error.response.json()
        return {**body.get("error", body)}
    return {}


def _status(error: BaseException) -> int | None:
    """An HTTP error's status. Kaggle may put it in the body of a reply marked 200."""
    status = getattr(getattr(error, "response", None), "status_code", None)
    return _body(error).get("code") if status == 200 else status
