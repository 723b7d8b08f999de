"""A 200 MeV electron linac and its transfer line, element by element."""

from typing import Literal, NamedTuple

INJECTION_MEV = 20.0
GAIN_MEV = 45.0  # of each of the four structures, on crest at nominal power
Kind = Literal["drift", "quadrupole", "dipole", "structure", "corrector", "pickup", "screen", "toroid"]


class Element(NamedTuple):
    kind: Kind
    name: str = ""
    length_m: float = 0
    strength: float = 0  # 1/m² of a quadrupole, rad of a dipole
    section: str = ""


def _gap(length_m: float) -> Element:
    return Element("drift", length_m=length_m)


def _quadrupole(name: str, k1_per_m2: float) -> Element:
    return Element("quadrupole", name, 0.2, k1_per_m2)


def _accelerate(number: int, k1_per_m2: float) -> list[Element]:
    """A structure and the doublet after it."""
    doublet = _quadrupole(f"QL{2 * number - 1}", k1_per_m2), _gap(0.4), _quadrupole(f"QL{2 * number}", -k1_per_m2)
    return [_gap(0.3), Element("structure", f"KL{number}", 3.0), _gap(0.3), *doublet, _gap(0.4)]


def _marks(kind: Kind, *names: str) -> list[Element]:
    return [Element(kind, name) for name in names]


def _transfer(number: int, k1_per_m2: float, angle_rad: float = 0) -> list[Element]:
    dipole = [Element("dipole", f"BT{number - 1}", 0.6, angle_rad)] if angle_rad else []
    lens = _quadrupole(f"QT{number}", k1_per_m2)
    return [*_marks("corrector", f"CT{number}"), _gap(0.6), *dipole, _gap(1.2), lens, *_marks("pickup", f"PT{number}")]


SECTIONS: dict[str, list[Element]] = {
    "LA1": [
        *_marks("toroid", "FC1"),
        *_marks("screen", "SC1"),
        *_marks("corrector", "CL1"),
        *_accelerate(1, 3.0),
        *_marks("corrector", "CL2"),
        _gap(2.0),
        *_marks("pickup", "PK3"),
    ],
    "LA2": [*_marks("corrector", "CL3"), *_accelerate(2, 3.0), *_marks("pickup", "PK4")],
    "LA3": [*_marks("corrector", "CL4"), *_accelerate(3, 3.0), *_marks("pickup", "PK5")],
    "LA4": [*_marks("corrector", "CL5"), *_accelerate(4, 3.0), *_marks("pickup", "PK6")],
    "LA5": [
        *_marks("corrector", "CL6"),
        _gap(0.4),
        _quadrupole("QL9", 0.5),
        _gap(3.5),
        *_marks("screen", "SC2"),
        *_marks("pickup", "PK7"),
        *_marks("toroid", "FC2"),
    ],
    "TL1": [
        *_transfer(1, -2.0),
        *_transfer(2, 2.5, 0.2),
        *_transfer(3, -2.0, -0.2),
        *_transfer(4, 2.0),
        _gap(0.5),
        *_marks("screen", "SC3"),
        *_marks("toroid", "FC3"),
    ],
}
LATTICE = [element._replace(section=name) for name, elements in SECTIONS.items() for element in elements]


def elements(kind: Kind) -> list[Element]:
    return [element for element in LATTICE if element.kind == kind]
