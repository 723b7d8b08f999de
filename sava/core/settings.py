"""The settings of the parts that every installation has."""

from pydantic import Field

from sava.core.config import Setting


class WebSettings(Setting):
    key = "web"
    host: str = Field(default="127.0.0.1", description="The address to listen on.")
    port: int = Field(default=0, ge=0, le=65535, description="0 picks a free port, and keeps it while it stays free.")


class DatabaseSettings(Setting):
    key = "database"
    url: str = Field(default="", pattern="^(postgres(ql)?://.*)?$", description="A PostgreSQL URL; empty for SQLite.")


class DiskSettings(Setting):
    key = "disk"
    reserve_mb: int = Field(default=50, ge=1, description="With less free, new work is refused so that runs can end.")


class ControlSettings(Setting):
    key = "control"
    read_timeout_s: float = Field(default=2, gt=0, le=20, description="How long one read waits for all its channels.")
    put_timeout_s: float = Field(default=5, gt=0, le=600, description="How long a caput may take to complete.")
    proposal_minutes: float = Field(default=30, gt=0, le=24 * 60, description="How long a proposal can be confirmed.")
