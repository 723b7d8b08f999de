# Install what the tests need, then lint and test
check: system lint test

system:
    scripts/system-packages git postgresql chromium espeak-ng prometheus fonts-dejavu-core

lint:
    ruff check .
    ruff format --check .
    mypy
    lint-imports

test *options:
    pytest -n 2 --dist loadfile {{ options }}

# Run every benchmark, or the named ones
bench *names:
    python -m benchmarks {{ names }}

# Kill SAVA, NATS and an IOC at random while writing, and count the puts
soak kills="1000":
    python -m tests.trust.soak {{ kills }}

# A throwaway cluster on loopback: three NATS nodes, PostgreSQL, the twin and every service
cluster:
    python -m tests.support.cluster

# Regenerate docs/reference.md from the code
reference:
    python scripts/reference.py > docs/reference.md
