"""Properties of every route, including those that are added later."""

import importlib
import pkgutil
import re

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings

from sava.core.people import Role
from sava.ui.web import routes
from tests.support.people import add_person, stranger

ROUTES = {
    (method, path): handler.opt["role"]
    for module in pkgutil.iter_modules(routes.__path__)
    for handler in importlib.import_module(f"{routes.__name__}.{module.name}").routes
    for method in handler.http_methods
    for path in handler.paths
}
# Generated input must never send SAVA to another server, or into the computer's files.
REACHES_OUT = re.compile(r"'(urls?|paths?|hosts?|address|folder)':")


def test_only_the_page_signing_in_and_health_checks_are_open():
    open_to_all = {path for (_, path), role in ROUTES.items() if role is None}
    assert open_to_all == {"/", "/static/{name:path}", "/api/sign-in", "/healthz", "/readyz"}


@pytest.mark.parametrize(
    ("pattern", "least"),
    [
        ("(POST|PUT|DELETE) /api/(people|policy|facility|rebuild|telegram)", Role.ADMIN),
        ("POST /api/proposals", Role.OPERATOR),
        ("GET /(metrics|api/(status|events|logbook|audit|policy|facility|proposals))", Role.OBSERVER),
    ],
)
def test_the_declared_roles_are_high_enough(pattern, least):
    roles = [role for route, role in ROUTES.items() if re.match(pattern, " ".join(route))]
    assert roles
    assert all(role.includes(least) for role in roles)


@pytest.mark.parametrize("role", [None, *Role])
def test_every_route_enforces_its_role(shared, role):
    client = add_person(shared, f"the {role}", role) if role else stranger(shared)
    for (method, path), needed in sorted(ROUTES.items(), key=lambda route: route[0][1] == "/api/sign-out"):
        if needed is not None:
            status = client.request(method, re.sub("{.*?}", "1", path), json={}).status_code
            expected = 401 if role is None else None if role.includes(needed) else 403
            assert (status if status in (401, 403, 500) else None) == expected, f"{method} {path}"


def test_generated_requests_cause_no_server_error(sava):
    schema = schemathesis.openapi.from_dict(sava.http.get("/schema/openapi.json").json())
    operations, errors = [result.ok() for result in schema.get_all_operations()], {}

    def send(case):
        if REACHES_OUT.search(repr((case.body, case.query))):
            return
        if case.path == "/api/live":
            case.query = {**(case.query or {}), "for_s": 0}
        response = case.call(base_url=sava.status["web"], headers={"Authorization": sava.http.headers["Authorization"]})
        if response.status_code >= 500:
            errors[case.operation.label] = (response.text, case.path_parameters, case.query, case.body)

    quick = settings(max_examples=12, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    for operation in operations:
        for mode in schemathesis.GenerationMode:
            if mode.is_positive or operation.body or operation.query:
                quick(given(operation.as_strategy(generation_mode=mode))(send))()
    assert len(operations) > 30
    assert not errors
