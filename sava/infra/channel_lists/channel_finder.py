"""A ChannelFinder service, page by page."""

from typing import Any
from urllib.parse import parse_qs, urlsplit

import httpx

from sava.core.catalogue import MOST_CHANNELS, Channel
from sava.infra.channel_lists import unreadable

PAGE = 5000
_FIELDS = {
    "description": ("recorddesc", "description", "desc"),
    "units": ("units", "egu"),
    "device": ("elemname", "devname", "device"),
}
_KEYWORDS = ("elemtype", "elemfield", "elemhandle", "handle", "family", "system", "subsystem", "area", "section")


def fetch(url: str) -> list[Channel]:
    """A query in the address, such as `?~tag=magnets`, narrows the import."""
    parts = urlsplit(url)
    root = parts.path.partition("/resources")[0].rstrip("/") or "/ChannelFinder"
    address = f"{parts.scheme}://{parts.netloc}{root}/resources/channels"
    shown, query = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{root}", parse_qs(parts.query)
    channels: dict[str, Channel] = {}
    try:
        with httpx.Client(timeout=60) as client:
            # A short page proves nothing, since the service may cap its size: only an empty one ends the list.
            after: dict[str, list[str]] = {}
            while page := client.get(address, params=query | {"~size": [str(PAGE)]} | after).raise_for_status().json():
                if page[-1]["name"] in channels:
                    raise unreadable(
                        shown, "it ignores ~search_after, so it can't be paged; upgrade it, or export a file"
                    )
                channels.update((item["name"], _channel(item)) for item in page)
                after = {"~search_after": [page[-1]["name"]]}
                if len(channels) > MOST_CHANNELS:
                    raise unreadable(
                        shown, f"it has more than {MOST_CHANNELS} channels; add a query such as ?~name=SR*"
                    )
            count = client.get(f"{address}/count", params=query)
            if count.is_success and int(count.text) > len(channels):
                raise unreadable(shown, f"it counts {count.text.strip()} channels but gave {len(channels)}; try again")
    except httpx.HTTPStatusError as error:
        raise unreadable(shown, f"it answered {error.response.status_code} {error.response.reason_phrase}") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise unreadable(shown, f"it can't be reached ({error})") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise unreadable(shown, "its answer is not ChannelFinder's") from None
    return list(channels.values())


def _channel(item: dict[str, Any]) -> Channel:
    known = {entry["name"].casefold(): entry.get("value") or "" for entry in item.get("properties") or ()}
    description, units, device = (next(filter(None, map(known.get, names)), "") for names in _FIELDS.values())
    words = [*filter(None, map(known.get, _KEYWORDS)), *(tag["name"] for tag in item.get("tags") or ())]
    return Channel(item["name"], description, units, device, keywords=" ".join(words))
