"""From photos to a SOM of their patches in Python, on as many cores as the page has."""

from multiprocessing import Pool

import numbasom
import numpy as np
from peers import THREE_RINGS, fastest
from PIL import Image
from skimage.feature import local_binary_pattern

# The page's own defaults for such photos.
LONG_SIDE = 512
PATCH = 8
MAP = (12, 12)
# About as many samples as the page's twelve epochs present to its map.
STEPS = 50_000


def patch_histograms(path: str) -> np.ndarray:
    photo = Image.open(path)
    width, height = (side * LONG_SIDE // max(photo.size) // PATCH * PATCH for side in photo.size)
    # A JPEG is then decoded at a fraction of its size.
    photo.draft("L", (width, height))
    grey = np.asarray(photo.convert("L").resize((width, height)))
    rows, columns = np.indices(grey.shape) // PATCH
    patches = rows * (width // PATCH) + columns
    parts = []
    for points, radius in THREE_RINGS:
        bins = points + 2
        codes = local_binary_pattern(grey, points, radius, "uniform").astype(int)
        counts = np.bincount((patches * bins + codes).ravel(), minlength=(patches.max() + 1) * bins)
        parts.append(counts.reshape(-1, bins) / PATCH**2)
    return np.hstack(parts)


def seconds(paths: list[str]) -> float:
    # The first call compiles it.
    numbasom.SOM(MAP).train(patch_histograms(paths[0]), 10)
    with Pool() as pool:
        best: float = fastest(lambda: numbasom.SOM(MAP).train(np.vstack(pool.map(patch_histograms, paths)), STEPS))
    return best
