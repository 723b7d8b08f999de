"""Where views live: a SQLite file, or the schema `sava` of a PostgreSQL database."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sqlalchemy import Connection, Engine, NullPool, create_engine, event, make_url, text


class Sqlite:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.engine = create_engine(f"sqlite:///{path}", connect_args={"timeout": 30}, max_overflow=-1)

        @event.listens_for(self.engine, "connect")
        def configure(connection: Any, _: Any) -> None:
            # The log is the truth, so views may lose their last commits to a power cut.
            connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL")

    @contextmanager
    def staging(self) -> Iterator[Engine]:
        with TemporaryDirectory(dir=self._path.parent) as folder:
            engine = Sqlite(Path(folder, "views.db")).engine
            try:
                yield engine
            finally:
                engine.dispose()

    def promote(self, staged: Engine) -> None:
        with closing(sqlite3.connect(str(staged.url.database))) as new, closing(sqlite3.connect(self._path, 30)) as old:
            new.backup(old)


class Postgres:
    def __init__(self, url: str, before_swap: Callable[[Connection], None] = lambda _: None) -> None:
        """`before_swap` runs in the transaction that replaces the views, with the new ones on its search path."""
        self._before_swap = before_swap
        self._url = make_url(url).set(drivername="postgresql+psycopg")
        self.engine = self._in_schema("sava", pool_pre_ping=True)

    def _in_schema(self, schema: str, **options: Any) -> Engine:
        arguments = {"options": f"-c search_path={schema} -c timezone=UTC", "connect_timeout": 2}
        return create_engine(self._url, connect_args=arguments, **options)

    @contextmanager
    def staging(self) -> Iterator[Engine]:
        with self.engine.connect() as guard:
            guard.execute(text("SELECT pg_advisory_xact_lock(hashtext('sava_next'))"))  # one rebuild at a time
            with self.engine.begin() as connection:
                connection.execute(text("DROP SCHEMA IF EXISTS sava_next CASCADE; CREATE SCHEMA sava_next"))
            yield self._in_schema("sava_next", poolclass=NullPool)

    def promote(self, staged: Engine) -> None:
        with staged.begin() as connection:
            self._before_swap(connection)
            connection.execute(text("DROP SCHEMA IF EXISTS sava CASCADE; ALTER SCHEMA sava_next RENAME TO sava"))
