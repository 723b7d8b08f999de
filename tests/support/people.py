"""People other than the installation's owner."""

import httpx


def add_person(sava, name, role="operator", via="web"):
    """Register a person, and return an HTTP client that is signed in as them."""
    sava.http.post("/api/people", json={"name": name, "role": role}).raise_for_status()
    return signed_in(sava, name, via)


def code_for(sava, name):
    return sava.http.post("/api/codes", json={"name": name}).raise_for_status().json()["code"]


def stranger(sava):
    return httpx.Client(
        base_url=sava.status["web"], headers={"X-Sava": "1"}, timeout=120, trust_env=False, verify=False
    )


def signed_in(sava, name, via="web"):
    """`via` is web (a cookie), terminal (as after `sava login`), script or agent (a token)."""
    client = stranger(sava)
    if via in ("script", "agent"):
        issued = sava.http.post("/api/tokens", json={"name": name, "agent": via == "agent"})
    else:
        issued = client.post("/api/sign-in", json={"code": code_for(sava, name), "via": via})
    if token := issued.raise_for_status().json()["token"]:
        client.headers["Authorization"] = f"Bearer {token}"
    return client
