"""Folders, and stand-ins for Confluence and Jira that page as the real ones are reported to."""

import asyncio
import os
import re

import pytest

from sava.core.document_settings import JiraSettings
from sava.core.values import Failed
from sava.infra import atlassian
from tests.support.documents import KEYWORDS_ONLY, search, serving, texts_found, write
from tests.support.installation import Installation, eventually

WHEN = "2026-03-01T10:00:{:02}.000-0500"


def desk_comment(text, key, **value):
    return {"renderedBody": text, "jsdPublic": "Blame" not in text, "properties": [{"key": key, "value": value}]}


COMMENTS = [
    {"renderedBody": "Blame.", "visibility": {"type": "role"}},
    desk_comment("Blame too.", "sd.public.comment", internal=True),
    desk_comment("Blame by a script.", "sd.public.comment", internal="true"),
    desk_comment("Blame of old.", "sd.allow.public.comment", allow=False),
    desk_comment("Thanked.", "sd.public.comment", internal="false"),
    {"renderedBody": "Mended."},
]


class Atlassian:
    def __init__(self, cloud):
        self.cloud, self.fail, self.hidden, self.loops, self.guest, self.fetched = cloud, None, None, False, False, []
        self.restricted = set()
        self.pages = {n: ("OPS", 1, f"Page about topic{n}.") for n in range(1, 121)} | {500: ("HR", 1, "Salaries.")}
        self.issues = {n: ("RF", 1, f"Issue about fault{n}.") for n in range(1, 251)} | {500: ("HR", 1, "Salaries.")}

    def __call__(self, path, query, headers):
        if headers["Authorization"] != ("Basic YUBiLmM6dA==" if self.cloud else "Bearer t"):
            return 401, {}
        if path.endswith(("/user/current", "/myself")):
            return 200, {"type": "anonymous" if self.guest else "known"}
        if path == "/wiki/rest/api/content/search":
            return self.confluence(query)
        if path == ("/rest/api/3/search/jql" if self.cloud else "/rest/api/2/search"):
            return self.jira(query)
        if path.endswith("/comment"):
            shown = {"visibility", *query["expand"].split(","), *["jsdPublic"] * self.cloud}
            page = COMMENTS[int(query["startAt"]) :][:2]
            return 200, {"comments": [{key: one[key] for key in one.keys() & shown} for one in page]}
        return self.issue(int(path.rpartition("/")[2])) if "/issue/" in path else (410, {})

    def confluence(self, query):
        one, start = re.search(r"id = (\d+)", query["cql"]), int(query.get("cursor" if self.cloud else "start", 0))
        ids = [n for n, (space, *_) in self.pages.items() if f'"{space}"' in query["cql"]]
        ids = [n for n in ids if (n == int(one[1]) if one else n != self.hidden)]
        if self.fail and start == 50:
            return self.fail, {}
        self.fetched += ids if one else []
        results = [
            {"id": str(n), "title": f"Page {n}", "version": {"number": version, "when": WHEN.format(version)}}
            | ({"body": {"storage": {"value": f"<p>{text}</p>"}}} if "body" in query["expand"] else {})
            for n in ids[start : start + 25]
            for _, version, text in [self.pages[n]]
        ]
        link = f"/rest?cursor={start + 25}" if self.cloud else f"/rest?start={start + int(query.get('limit', 25))}"
        return 200, {"results": results, "_links": {"next": link} if start + 25 < len(ids) else {}}

    def jira(self, query):
        start = int(query.get("nextPageToken" if self.cloud else "startAt", 0))
        ids = [n for n, (project, *_) in self.issues.items() if f'"{project}"' in query["jql"]]
        start = min(start, 100) if self.loops else start
        issues = [
            {"id": str(n), "key": f"RF-{n}", "fields": {"updated": WHEN.format(self.issues[n][1])}}
            for n in ids[start : start + 100]
        ]
        more = {"nextPageToken": str(start + 100)} if self.cloud and start + 100 < len(ids) else {}
        return 200, {"issues": issues} | more

    def issue(self, id):
        if id not in self.issues:
            return 403 if id in self.restricted and not self.cloud else 404, {}
        self.fetched.append(id)
        project, version, text = self.issues[id]
        fields = {"summary": "Trouble", "status": {"name": "Done"}, "project": {"key": project}}
        fields |= {"updated": WHEN.format(version), "comment": {"total": len(COMMENTS) if id == 250 else 0}}
        rendered = {"description": f"<p>{text}</p>"}
        return 200, {"key": f"{project}-{id}", "fields": fields, "renderedFields": rendered}


@pytest.fixture(scope="module", params=["cloud", "data center"])
def synced(request, tmp_path_factory):
    with serving(server := Atlassian(request.param == "cloud")) as url:
        account = 'token = "t"\n' + ('email = "a@b.c"\n' if server.cloud else "")
        settings = f'[confluence]\nurl = "{url}/wiki"\nspaces = ["OPS"]\n{account}'
        settings += f'[jira]\nurl = "{url}/"\nprojects = ["RF"]\n{account}{KEYWORDS_ONLY}'
        with Installation(tmp_path_factory.mktemp("home"), settings=settings).running() as sava:
            sava.run("docs", "sync")
            yield sava, server


def bases(sava):
    return sava.tool("ListDocuments")["data"]["bases"]


def test_everything_listed_is_indexed_and_nothing_else(synced):
    sava, _ = synced
    assert {base: n for base, n in bases(sava).items() if base != "manual"} == {"confluence:OPS": 120, "jira:RF": 250}
    page, issue = (search(sava, words)["passages"][0] for words in ("topic120", "fault250"))
    assert page["source"].endswith("/wiki/pages/viewpage.action?pageId=120") and page["date"] == "2026-03-01"
    assert issue["source"].endswith("/browse/RF-250") and "Thanked.\nMended." in issue["text"]
    assert "Blame" not in issue["text"]
    assert "keywords only" in sava.ask("search the docs for topic7")["text"]


def test_a_sync_fetches_only_what_changed_even_within_a_minute(synced):
    sava, server = synced
    server.pages[3], server.issues[4], server.fetched = ("OPS", 2, "Now on magnets."), ("RF", 2, "Now on arcs."), []
    sava.run("docs", "sync")
    sava.run("docs", "sync")
    assert sorted(server.fetched) == [3, 4]
    assert "Now on arcs" in texts_found(sava, "arcs", within="jira")
    assert "topic3." not in texts_found(sava, "topic3")


@pytest.mark.parametrize("trouble", [{"fail": 429}, {"fail": 500}, {"loops": True}, {"guest": True}, {"hidden": 9}])
def test_a_list_that_is_not_whole_removes_nothing(synced, trouble, monkeypatch):
    sava, server = synced
    before = bases(sava)
    for name, value in trouble.items():
        monkeypatch.setattr(server, name, value)
    said = sava.run("docs", "sync", status=0 if "hidden" in trouble else 1).stdout
    assert bases(sava) == before and ("hidden" in trouble or "nothing was removed" in said)


def test_what_is_deleted_restricted_or_moved_away_is_never_cited_again(synced):
    sava, server = synced
    del server.pages[20], server.issues[21], server.issues[23]
    server.restricted.add(23)
    server.issues[22] = "HR", 2, "Issue about fault22."
    sava.run("docs", "sync")
    assert not re.search(r"topic20|fault2[123]\b", texts_found(sava, "topic20 fault21 fault22 fault23"))


def test_a_watched_folder_is_followed_until_the_settings_drop_it(tmp_path):
    folder = write(
        tmp_path / "ops", {"rf.md": "Long text on cavities.", "rf/old.md": "Old waveguides.", "bad.pdf": "x"}
    )
    (folder / "link.txt").symlink_to(write(tmp_path, {"private.txt": "Private cavities."}) / "private.txt")
    settings = f'[documents]\nfolders = ["{folder}"]\nfolder_seconds = 0.1\n{KEYWORDS_ONLY}'
    with Installation(tmp_path / "home", settings=settings).running() as sava:
        eventually(lambda: "Long text" in texts_found(sava, "cavities"))
        assert "Private" not in texts_found(sava, "cavities")
        assert "bad.pdf: the file is damaged" in sava.run("docs", "sync").stdout
        write(folder, {"rf.md": "Cavities, briefly."})
        eventually(lambda: "briefly" in texts_found(sava, "cavities"))
        (folder / "rf.md").unlink()
        eventually(lambda: "briefly" not in texts_found(sava, "cavities"))
        folder.rename(tmp_path / "unmounted")
        sava.run("docs", "sync", status=1)
        assert "Old waveguides" in texts_found(sava, "waveguides")
    with Installation(tmp_path / "home", settings=KEYWORDS_ONLY).running() as sava:
        eventually(lambda: "Old waveguides" not in texts_found(sava, "waveguides"))


def test_a_sync_that_is_asked_for_tries_again_what_could_not_be_read(tmp_path):
    folder = write(tmp_path / "ops", {"rf.md": b"\xffavities."})
    settings = f'[documents]\nfolders = ["{folder}"]\n{KEYWORDS_ONLY}'
    with Installation(tmp_path / "home", settings=settings).running() as sava:
        assert "rf.md: it is not UTF-8" in sava.run("docs", "sync").stdout
        # Mended with its size and time unchanged, as by chmod.
        before = (folder / "rf.md").stat()
        os.utime(write(folder, {"rf.md": "Cavities."}) / "rf.md", ns=(before.st_atime_ns, before.st_mtime_ns))
        assert "rf.md" not in sava.run("docs", "sync").stdout
        eventually(lambda: "Cavities." in texts_found(sava, "cavities"))


@pytest.mark.parametrize("token", ["…", "t\nt"])
def test_a_token_with_a_stray_character_fails_without_being_quoted(token):
    async def listing(url):
        server = atlassian.Atlassian("Jira", JiraSettings(url=url, token=f"secret{token}"))
        async with server.http:
            await atlassian.JiraProject(server, "RF", 60).listing()

    with serving(Atlassian(cloud=False)) as url, pytest.raises(Failed, match=r"check \[jira]") as failure:
        asyncio.run(listing(url))
    assert "secret" not in str(failure.value)
