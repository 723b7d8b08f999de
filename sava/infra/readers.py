"""PostgreSQL roles that can read one schema, and do nothing else."""

import secrets

import psycopg
from psycopg.sql import SQL, Identifier, Literal
from sqlalchemy import make_url

# A reader's open transaction makes a rebuild wait, hence the timeouts.
CREATE = """
CREATE ROLE {role} LOGIN CONNECTION LIMIT 10 PASSWORD {password};
ALTER ROLE {role} SET default_transaction_read_only = on;
ALTER ROLE {role} SET statement_timeout = '5min';
ALTER ROLE {role} SET idle_in_transaction_session_timeout = '1min';
ALTER ROLE {role} SET search_path = {schema}, public;
"""
GRANT = """
GRANT CONNECT ON DATABASE {database} TO {role};
GRANT USAGE ON SCHEMA {schema} TO {role};
GRANT SELECT ON ALL TABLES IN SCHEMA {schema} TO {role};
ALTER DEFAULT PRIVILEGES IN SCHEMA {schema} GRANT SELECT ON TABLES TO {role};
"""
REVOKE = """
ALTER DEFAULT PRIVILEGES IN SCHEMA {schema} REVOKE SELECT ON TABLES FROM {role};
REVOKE SELECT ON ALL TABLES IN SCHEMA {schema} FROM {role};
REVOKE USAGE ON SCHEMA {schema} FROM {role};
"""


class Readers:
    def __init__(self, connection: psycopg.Connection, url: str, schema: str) -> None:
        self._connection, self._url, self._schema = connection, url, schema

    def _run(self, script: SQL, role: str, password: str = "") -> None:
        names = {"role": role, "schema": self._schema, "database": self._connection.info.dbname}
        quoted = {key: Identifier(name) for key, name in names.items()}
        self._connection.execute(script.format(password=Literal(password), **quoted))

    def names(self) -> list[str]:
        granted = """SELECT DISTINCT pg_get_userbyid(grantee) FROM pg_namespace, aclexplode(nspacl)
        WHERE nspname = %s AND grantee <> nspowner ORDER BY 1"""
        return [name for (name,) in self._connection.execute(granted, (self._schema,))]

    def add(self, role: str) -> str | None:
        """The URL of a new role. One that exists only gains the right to read."""
        url = None
        if not self._connection.execute("SELECT 1 FROM pg_roles WHERE rolname = %s", (role,)).fetchone():
            password = secrets.token_urlsafe(24)
            # Hashed here, so that the server's log never holds it.
            self._run(
                SQL(CREATE), role, self._connection.pgconn.encrypt_password(password.encode(), role.encode()).decode()
            )
            own = make_url(self._url).difference_update_query(("user", "password", "sslpassword", "passfile"))
            url = own.set(drivername="postgresql", username=role, password=password).render_as_string(False)
        self._run(SQL(GRANT), role)
        return url

    def remove(self, role: str) -> None:
        self._run(SQL(REVOKE), role)
