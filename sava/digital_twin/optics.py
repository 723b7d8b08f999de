"""Linear beam optics with acceleration. Each plane is (position in m, angle in rad), uncoupled."""

import math

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float64]


def drift(length_m: float) -> Matrix:
    return np.array([[1.0, length_m], [0.0, 1.0]])


def lens(length_m: float, k1_per_m2: float) -> Matrix:
    """A thick quadrupole; a positive strength focuses."""
    root = math.sqrt(abs(k1_per_m2))
    if (phase := root * length_m) < 1e-9:
        return drift(length_m)
    if k1_per_m2 > 0:
        return np.array([[math.cos(phase), math.sin(phase) / root], [-root * math.sin(phase), math.cos(phase)]])
    return np.array([[math.cosh(phase), math.sinh(phase) / root], [root * math.sinh(phase), math.cosh(phase)]])


def bend(length_m: float, angle_rad: float) -> tuple[Matrix, Matrix]:
    """A sector dipole in its own plane, and the dispersion that it creates."""
    radius_m = length_m / angle_rad
    return lens(length_m, radius_m**-2), np.array([radius_m * (1 - math.cos(angle_rad)), math.sin(angle_rad)])


def structure(length_m: float, in_mev: float, out_mev: float) -> Matrix:
    """A travelling-wave section for a relativistic beam: adiabatic damping between the lenses of its end fields."""
    gradient = (out_mev - in_mev) / length_m
    if abs(gradient) < 1e-9:
        return drift(length_m)
    body = np.array([[1.0, in_mev / gradient * math.log(out_mev / in_mev)], [0.0, in_mev / out_mev]])
    entrance = np.array([[1.0, 0.0], [-gradient / (2 * in_mev), 1.0]])
    leaving = np.array([[1.0, 0.0], [gradient / (2 * out_mev), 1.0]])
    return np.asarray(leaving @ body @ entrance)
