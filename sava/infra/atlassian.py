"""Confluence and Jira, Cloud and Data Center.

Each sync lists every id with its version and fetches only what differs. Only a full list shows deletions, and once it
is there, filters by time, with their zones and their whole minutes, have nothing to add.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from typing import Any
from urllib.parse import parse_qs, urlsplit

import httpx

from sava.core.document_settings import ConfluenceSettings, JiraSettings
from sava.core.feeds import Fetched, Listed
from sava.core.values import Failed
from sava.infra.bearer import bearer

TRIES, LONGEST_WAIT_S = 3, 60
GONE = (403, 404)  # Data Center forbids an issue that the account may no longer see
# Part of every stamp: raise it when something else is taken from a page or an issue, and all are read again.
RULES = "2"


class Atlassian:
    def __init__(self, product: str, settings: ConfluenceSettings | JiraSettings) -> None:
        self.product, self.url, self.is_cloud = product, settings.url.rstrip("/"), bool(settings.email)
        auth = (settings.email, settings.token.get_secret_value()) if self.is_cloud else None
        headers = {} if self.is_cloud else bearer(settings.token)
        self.http = httpx.AsyncClient(base_url=self.url, auth=auth, headers=headers, timeout=30)

    def failure(self, cause: str) -> Failed:
        place = f"[{self.product.lower()}]"
        return Failed(
            "feed",
            en=f"{self.product} could not be read ({cause}); nothing was removed. If it lasts, check {place}.",
            ru=f"Не удалось прочитать {self.product} ({cause}); ничего не удалено. Проверьте {place}.",
        )

    @contextmanager
    def talking(self) -> Iterator[None]:
        try:
            yield
        except httpx.HTTPStatusError as error:
            raise self.failure(f"HTTP {error.response.status_code}") from None
        except httpx.HTTPError as error:
            raise self.failure(type(error).__name__) from None
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise self.failure(f"an unexpected reply: {error!r:.100}") from None

    async def get(self, path: str, *, may_be_gone: bool = False, **params: str | int) -> Any:
        for attempt in range(1, TRIES + 1):
            response = await self.http.get(path, params=params)
            if response.status_code not in (429, 503) or attempt == TRIES:
                break
            wait = response.headers.get("Retry-After", "")
            await asyncio.sleep(min(int(wait) if wait.isdecimal() else 2**attempt, LONGEST_WAIT_S))
        return None if may_be_gone and response.status_code in GONE else response.raise_for_status().json()

    async def require_sign_in(self, path: str) -> None:
        """With an expired token these servers may answer as to a guest, and an empty list would remove everything."""
        signs_in = self.http.auth or "Authorization" in self.http.headers
        if signs_in and (await self.get(path)).get("type") == "anonymous":
            raise self.failure("the token was not accepted")

    def take(self, listed: dict[str, Listed], page: list[Listed]) -> None:
        if page and all(one.id in listed for one in page):
            raise self.failure("it repeats a page of its list")
        listed |= {one.id: one for one in page}


def _page(name: str, title: str, body: str, updated: str) -> Fetched:
    return Fetched(f"{name}.html", f"<title>{escape(title)}</title><body>{body}".encode(), updated)


class ConfluenceSpace:
    def __init__(self, server: Atlassian, key: str, period_s: float) -> None:
        self.name = self.base = f"confluence:{key}"
        self._server, self._cql, self.period_s = server, f'space = "{key}" and type in (page, blogpost)', period_s

    async def listing(self) -> list[Listed]:
        server, listed, place = self._server, dict[str, Listed](), dict[str, Any]()
        with server.talking():
            await server.require_sign_in("rest/api/user/current")
            query: dict[str, Any] = {"cql": f"{self._cql} order by created", "expand": "version", "limit": 200}
            while True:
                reply = await server.get("rest/api/content/search", **query, **place)
                server.take(listed, [self._listed(page) for page in reply["results"]])
                # A short page is not the last, and Data Center's own offset in its link can be wrong.
                cursor = parse_qs(urlsplit(reply.get("_links", {}).get("next", "")).query).get("cursor")
                if not reply["results"] or (server.is_cloud and not cursor):
                    return list(listed.values())
                offset = place.get("start", 0) + len(reply["results"])
                place = {"cursor": cursor[0]} if server.is_cloud and cursor else {"start": offset}

    def _listed(self, page: dict[str, Any]) -> Listed:
        url = f"{self._server.url}/pages/viewpage.action?pageId={int(page['id'])}"
        return Listed(str(page["id"]), url, f"{RULES}:{page['version']['number']}")

    async def fetch(self, id: str) -> Fetched | None:
        with self._server.talking():
            query: dict[str, Any] = {"cql": f"{self._cql} and id = {int(id)}", "expand": "body.storage,version"}
            for page in (await self._server.get("rest/api/content/search", **query))["results"]:
                return _page(id, page["title"], page["body"]["storage"]["value"], page["version"]["when"])
        return None


class JiraProject:
    def __init__(self, server: Atlassian, key: str, period_s: float) -> None:
        self.name = self.base = f"jira:{key}"
        self._server, self._key, self.period_s = server, key, period_s
        self._api = "rest/api/3" if server.is_cloud else "rest/api/2"

    async def listing(self) -> list[Listed]:
        server, listed, place = self._server, dict[str, Listed](), dict[str, Any]()
        # In an order that edits do not disturb.
        query: dict[str, Any] = {"jql": f'project = "{self._key}" order by key', "fields": "key,updated"}
        path = f"{self._api}/search/jql" if server.is_cloud else f"{self._api}/search"
        with server.talking():
            await server.require_sign_in(f"{self._api}/myself")
            while True:
                reply = await server.get(path, maxResults=1000, **query, **place)
                issues, token = reply["issues"], reply.get("nextPageToken")
                server.take(listed, [self._listed(issue) for issue in issues])
                if not (token if server.is_cloud else issues):
                    return list(listed.values())
                if token and token == place.get("nextPageToken"):
                    raise server.failure("it repeats a page of its list")
                place = {"nextPageToken": token} if token else {"startAt": place.get("startAt", 0) + len(issues)}

    def _listed(self, issue: dict[str, Any]) -> Listed:
        url = f"{self._server.url}/browse/{issue['key']}"
        return Listed(str(issue["id"]), url, f"{RULES}:{issue['fields']['updated']}")

    async def fetch(self, id: str) -> Fetched | None:
        wanted = "summary,description,comment,status,project,updated"
        with self._server.talking():
            # Rendered fields are HTML on both kinds of server, while the plain ones differ.
            path = f"{self._api}/issue/{int(id)}"
            issue = await self._server.get(path, may_be_gone=True, fields=wanted, expand="renderedFields")
            if issue is None or issue["fields"]["project"]["key"].casefold() != self._key.casefold():
                return None
            fields, rendered = issue["fields"], issue["renderedFields"]
            public = await self._comments(path, (fields.get("comment") or {}).get("total", 0))
            summary = escape(f"{fields['summary']} ({fields['status']['name']})")
            body = "".join(f"<div>{part}</div>" for part in (summary, rendered.get("description") or "", *public))
            return _page(id, f"{issue['key']}: {fields['summary']}", body, fields["updated"])

    async def _comments(self, issue: str, total: int) -> list[str]:
        """Cloud puts only the last hundred into the issue itself."""
        comments, expand = list[dict[str, Any]](), "renderedBody,properties"
        while len(comments) < total:
            reply = await self._server.get(f"{issue}/comment", expand=expand, startAt=len(comments))
            if not reply["comments"]:
                break
            comments += reply["comments"]
        return [comment["renderedBody"] for comment in comments if _is_public(comment)]


def _is_public(comment: dict[str, Any]) -> bool:
    """What is restricted to a role, or to a service desk's agents, must not reach everyone through SAVA."""
    if comment.get("visibility") or not comment.get("jsdPublic", True):
        return False
    # Data Center has no `jsdPublic`, only these properties. Some clients write their truth values as text.
    marks = {one["key"]: one["value"] for one in comment.get("properties") or ()}
    internal = marks.get("sd.public.comment", {}).get("internal", False)
    allowed = marks.get("sd.allow.public.comment", {}).get("allow", True)
    return internal in (False, "false") and allowed in (True, "true")
