"""Writes tests/fixtures/references.json: what scikit-image, scikit-learn and ONNX Runtime answer on generated data."""

import json
import warnings
from pathlib import Path

import numpy as np
from scipy.ndimage import binary_fill_holes, gaussian_filter
from skimage.color import rgb2lab
from skimage.feature import local_binary_pattern
from skimage.measure import label, regionprops_table
from sklearn.linear_model import LogisticRegression
from sklearn.manifold import Isomap
from sklearn.metrics.pairwise import additive_chi2_kernel, euclidean_distances
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from speed.dinov2 import float_tokens

warnings.simplefilter("ignore")
rng = np.random.default_rng(0)
answers: dict[str, np.ndarray] = {}

field = gaussian_filter(rng.normal(size=(40, 40)), 1)
image = ((field - field.min()) / np.ptp(field) * 60000).astype(np.uint16)
answers["image"] = image
for name, method, points, radius in [
    ("raw:8,1", "default", 8, 1),
    ("u2:8,1", "nri_uniform", 8, 1),
    ("u2:16,2", "nri_uniform", 16, 2),
    ("riu2:24,3", "uniform", 24, 3),
]:
    answers[name] = local_binary_pattern(image, points, radius, method)[8:32, 8:32].astype(int)

answers["rgb"] = rng.integers(256, size=(40, 3))
answers["lab"] = rgb2lab(answers["rgb"][None] / 255)[0]

labels = np.arange(330) % 3
rows = np.exp(0.6 * rng.normal(size=(3, 6))[labels] + 0.5 * rng.normal(size=(330, 6)))
rows = (rows / rows.sum(1, keepdims=True)).round(4)
train, test = rows[:300], rows[300:]
answers["train"], answers["test"] = train, test
for name, distances in [
    ("chi2", -additive_chi2_kernel(rows, train)),
    ("euclidean", euclidean_distances(rows, train, squared=True)),
]:
    kernel = np.exp(-distances / distances[:300].mean())
    svm = SVC(C=2, kernel="precomputed", probability=True, decision_function_shape="ovo", random_state=0)
    svm.fit(kernel[:300], labels[:300])
    answers[f"decisions {name}"] = svm.decision_function(kernel[300:])
    answers[f"probabilities {name}"] = svm.predict_proba(kernel[300:])
    rest = [SVC(C=2, kernel="precomputed").fit(kernel[:300], labels[:300] == one) for one in range(3)]
    answers[f"against all {name}"] = np.array([one.decision_function(kernel[300:]) for one in rest]).T
scaler = StandardScaler().fit(train)
logistic = LogisticRegression(tol=1e-8).fit(scaler.transform(train), labels[:300])
answers["logistic"] = logistic.predict_proba(scaler.transform(test))

turn, height = 1.5 * np.pi * (1 + rng.random(300)), 8 * rng.random(300)
answers["roll"] = np.stack([turn * np.cos(turn), height, turn * np.sin(turn)], 1).round(3)
answers["unrolled"] = Isomap(n_neighbors=8).fit_transform(answers["roll"])

down, across, colour = np.mgrid[:28, :42, :3]
answers["tokens"] = float_tokens((5 * across + across * down * (colour + 1) // 7) % 256).astype(float).round(2)


def regions(marked: np.ndarray, properties: str, spacing: tuple[float, float] = (1, 1)) -> np.ndarray:
    table = regionprops_table(label(marked), properties=properties.split(), spacing=spacing)
    return np.stack(list(table.values()), 1)


blobs = np.digitize(gaussian_filter(rng.normal(size=(48, 61)), 2) + 0.04 * rng.normal(size=(48, 61)), [0.03, 0.14])
SHAPE = "area equivalent_diameter_area perimeter axis_major_length axis_minor_length centroid orientation"
shapes = np.concatenate([regions(blobs == kind, SHAPE) for kind in range(3)])
answers["blobs"] = blobs
answers["regionprops"] = shapes[:, [0, 1, 2, 3, 4, 6, 5]]
answers["orientations"] = shapes[:, 7:]
answers["regionprops stretched"] = regions(blobs == 1, "area axis_major_length axis_minor_length", (2, 0.5))
answers["regionprops filled"] = regions(binary_fill_holes(blobs == 0), "area perimeter")

target = Path(__file__).parent.parent / "tests/fixtures/references.json"
target.write_text(json.dumps({name: value.round(4).tolist() for name, value in answers.items()}, separators=(",", ":")))
