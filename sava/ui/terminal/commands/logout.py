"""End the session that `sava login` began."""

from argparse import Namespace

from sava.ui.terminal.client import Client, SignedOut, Stop, login_path, tell


def run(args: Namespace) -> None:
    if not login_path().exists():
        raise Stop("This terminal is not signed in.")
    revoked, words = True, "Signed out."
    try:
        Client().call("POST", "/api/sign-out")
    except SignedOut:
        pass
    except Stop as stop:
        revoked, words = False, f"The session is forgotten here, but could not be revoked. {stop}"
    login_path().unlink()
    tell(args, {"revoked": revoked}, words)
