"""Further programs. Each gives one element of a result, for pyker and for Numba alike."""

import math
from typing import Any


def kepler(i: int, anomaly: Any, eccentricity: Any) -> Any:
    angle, step = anomaly[i], 1.0
    while abs(step) > 1e-12:
        step = (angle - eccentricity[i] * math.sin(angle) - anomaly[i]) / (
            1 - eccentricity[i] * math.cos(angle)
        )
        angle -= step
    return angle


def nearest_centre(i: int, points: Any, centres: Any) -> Any:
    best, least = 0, math.inf
    for k in range(len(centres)):
        distance = 0.0
        for axis in range(centres.shape[1]):
            distance += (points[i, axis] - centres[k, axis]) ** 2
        if distance < least:
            best, least = k, distance
    return best


def look_up(i: int, wanted: Any, table: Any) -> Any:
    low, high = 0, len(table) - 1
    while high - low > 1:
        middle = (low + high) // 2
        if table[middle] <= wanted[i]:
            low = middle
        else:
            high = middle
    return low + (wanted[i] - table[low]) / (table[high] - table[low])


def density(i: int, places: Any, samples: Any) -> Any:
    total = 0.0
    for k in range(len(samples)):
        total += math.exp(-50 * (places[i] - samples[k]) ** 2)
    return total / len(samples)


def edges(i: int, j: int, image: Any, weights: Any) -> Any:
    across = down = 0.0
    for k in range(3):
        across += weights[k] * (image[i + k, j + 2] - image[i + k, j])
        down += weights[k] * (image[i + 2, j + k] - image[i, j + k])
    return math.sqrt(across * across + down * down)


def distances(i: int, j: int, a: Any, b: Any) -> Any:
    total = 0.0
    for k in range(a.shape[1]):
        total += abs(a[i, k] - b[j, k])
    return total


def diffusion(i: int, j: int, u: Any, conductivity: Any) -> Any:
    here, own = u[i + 1, j + 1], conductivity[i + 1, j + 1]
    west = (own + conductivity[i + 1, j]) * (u[i + 1, j] - here)
    east = (own + conductivity[i + 1, j + 2]) * (u[i + 1, j + 2] - here)
    north = (own + conductivity[i, j + 1]) * (u[i, j + 1] - here)
    south = (own + conductivity[i + 2, j + 1]) * (u[i + 2, j + 1] - here)
    return here + 0.05 * (west + east + north + south)


def great_circle(i: int, latitude: Any, longitude: Any) -> Any:
    across = math.cos(latitude[i]) * math.cos(0.8) * math.sin((longitude[i] - 0.1) / 2) ** 2
    return 12742 * math.asin(math.sqrt(math.sin((latitude[i] - 0.8) / 2) ** 2 + across))


def chebyshev(i: int, x: Any, coefficients: Any) -> Any:
    later = last = 0.0
    for k in range(len(coefficients) - 1, 0, -1):
        later, last = last, coefficients[k] + 2 * x[i] * last - later
    return coefficients[0] + x[i] * last - later


def lennard_jones(i: int, places: Any, sizes: Any) -> Any:
    energy = 0.0
    for j in range(len(places)):
        if j != i:
            x, y, z = places[i, 0] - places[j, 0], places[i, 1] - places[j, 1], places[i, 2] - places[j, 2]
            distance = (x**2 + y**2 + z**2) ** 0.5
            energy += 4 * ((sizes[j] / distance) ** 12 - (sizes[j] / distance) ** 6)
    return energy
