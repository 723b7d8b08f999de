"""The finder's F1 on invented facilities, with their descriptions and from names alone."""

from tests.finder import facilities


def main():
    for title, names in (("tuned on", facilities.OPEN), ("held aside", facilities.ASIDE)):
        for name in names:
            print(
                f"{name} ({title}): {facilities.score(name):.2f}, names alone {facilities.score(name, bare=True):.2f}"
            )
