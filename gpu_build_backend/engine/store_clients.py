"""The requests of a remote cache: to a web server, or through obstore to a bucket or a folder.

obstore's own HTTP client needs a Content-Length in every reply, so it cannot serve web servers.
"""

from __future__ import annotations

import base64
import contextlib
import functools
import ssl
import urllib.request
from collections.abc import Iterator
from datetime import timedelta
from http import HTTPStatus
from http.client import HTTPException, HTTPMessage, HTTPResponse
from typing import IO, TYPE_CHECKING, Protocol
from urllib.error import HTTPError
from urllib.parse import unquote, urlsplit

if TYPE_CHECKING:
    from obstore.store import ObjectStore

WEB_SCHEMES = ("http", "https")
REQUEST_SECONDS = 60
_RETRIES = 2
_CHUNK_BYTES = 1 << 18
_DENIALS = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)


class Denied(Exception):
    """The store does not allow the request."""


class Client(Protocol):
    """A request for a missing entry raises FileNotFoundError."""

    def head(self, name: str) -> None: ...

    def get(self, name: str) -> Iterator[bytes]: ...

    def put(self, name: str, data: bytes) -> None: ...


def for_url(url: str, writable: bool) -> Client:
    """Return the client that the URL's scheme names, whatever its host is called."""
    if urlsplit(url).scheme in WEB_SCHEMES:
        return Web(url)
    return Objects(url, writable)


class Web:
    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        user, _, host = parts.netloc.rpartition("@")
        self._folder = parts._replace(netloc=host, path=parts.path.rstrip("/"), fragment="")
        self._headers = {"User-Agent": "gpu-build-backend"}
        if user:
            login = f"{unquote(parts.username or '')}:{unquote(parts.password or '')}"
            self._headers["Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
        tls = urllib.request.HTTPSHandler(context=ssl.create_default_context())
        self._opener = urllib.request.build_opener(tls, _Redirects)

    def head(self, name: str) -> None:
        self._send("HEAD", name).close()

    def get(self, name: str) -> Iterator[bytes]:
        with self._send("GET", name) as response:
            yield from iter(functools.partial(response.read, _CHUNK_BYTES), b"")

    def put(self, name: str, data: bytes) -> None:
        self._send("PUT", name, data).close()

    def _send(
        self, method: str, name: str, data: bytes | None = None, retries: int = _RETRIES
    ) -> HTTPResponse:
        url = self._folder._replace(path=f"{self._folder.path}/{name}").geturl()
        request = urllib.request.Request(url, data, self._headers, method=method)
        if data is not None:
            request.add_header("Content-Type", "application/octet-stream")
        try:
            response: HTTPResponse = self._opener.open(request, timeout=REQUEST_SECONDS)
            return response
        except HTTPError as error:
            error.close()
            status = f"status: {error.code}"
            if error.code == HTTPStatus.NOT_FOUND:
                raise FileNotFoundError(status) from None
            if error.code in _DENIALS:
                raise Denied(status) from None
            may_pass = error.code >= 500 or error.code == HTTPStatus.TOO_MANY_REQUESTS
            if not (may_pass and retries):
                raise OSError(status) from None
        except (OSError, HTTPException):
            if not retries:
                raise
        return self._send(method, name, data, retries - 1)


class _Redirects(urllib.request.HTTPRedirectHandler):
    """Repeats the same request at the new address. Only the same server gets the password."""

    def redirect_request(
        self,
        req: urllib.request.Request,
        fp: IO[bytes],
        code: int,
        msg: str,
        headers: HTTPMessage,
        newurl: str,
    ) -> urllib.request.Request | None:
        old, new = urlsplit(req.full_url), urlsplit(newurl)
        if new.scheme not in ("https", old.scheme):
            return None
        kept = dict(req.headers)
        if (new.scheme, new.netloc) != (old.scheme, old.netloc):
            kept.pop("Authorization", None)
        return urllib.request.Request(newurl, req.data, kept, method=req.get_method())


class Objects:
    def __init__(self, url: str, writable: bool) -> None:
        from obstore.store import LocalStore, from_url

        self._store: ObjectStore
        parts = urlsplit(url)
        if parts.scheme == "file":
            self._store = LocalStore(unquote(parts.path), mkdir=writable)
            return
        self._store = from_url(
            url,
            # A bucket's endpoint has a scheme of its own.
            client_options={"allow_http": True, "timeout": timedelta(seconds=REQUEST_SECONDS)},
            retry_config={"max_retries": _RETRIES, "retry_timeout": timedelta(seconds=5)},
        )

    def head(self, name: str) -> None:
        with _standard_errors():
            self._store.head(name)

    def get(self, name: str) -> Iterator[bytes]:
        with _standard_errors():
            yield from self._store.get(name).stream(min_chunk_size=_CHUNK_BYTES)

    def put(self, name: str, data: bytes) -> None:
        with _standard_errors():
            self._store.put(name, data, use_multipart=False)


@contextlib.contextmanager
def _standard_errors() -> Iterator[None]:
    from obstore import exceptions

    try:
        yield
    except exceptions.PermissionDeniedError as error:
        raise Denied(str(error)) from None
    except exceptions.NotFoundError as error:
        raise FileNotFoundError(str(error)) from None
