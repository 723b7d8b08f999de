"""Choosing the reader for a source."""

from pathlib import Path

from sava.core.catalogue import Channel
from sava.infra.channel_lists import Options, unreadable
from sava.infra.channel_lists.columns import NoChannels, Table
from sava.infra.channel_lists.databases import Loader
from sava.infra.channel_lists.macros import UNDEFINED, expand
from sava.infra.channel_lists.rows import tables

DATABASES = (".db", ".template", ".vdb", ".tmpl", ".tpl")
SUBSTITUTIONS = (".substitutions", ".substitution", ".subs", ".sub", ".subst")


def read(source: str, options: Options) -> list[Channel]:
    if source.startswith(("http://", "https://")):
        from sava.infra.channel_lists.channel_finder import fetch

        channels = fetch(source)
    elif (suffix := Path(source).suffix.casefold()) in DATABASES + SUBSTITUTIONS:
        channels = Loader(options).load(Path(source), substitutions=suffix in SUBSTITUTIONS)
    else:
        channels = _tables(Path(source), options)
    if not channels:
        raise unreadable(source.rpartition("@")[2], "it has no channels")
    return channels


def _tables(path: Path, options: Options) -> list[Channel]:
    channels, skipped = list[Channel](), list[tuple[str, str]]()
    for where, rows in tables(path):
        for _, cells in rows if options.macros else ():
            cells[:] = (UNDEFINED.sub(r"$(\1)", expand(cell, options.macros)) for cell in cells)
        try:
            channels += Table(where, rows, options).channels() if rows else ()
        except NoChannels as cause:
            skipped.append((where, str(cause)))
    if skipped and not channels:
        raise unreadable(*skipped[0])
    options.warnings += [f"{where} is left out: {cause}." for where, cause in skipped]
    return channels
