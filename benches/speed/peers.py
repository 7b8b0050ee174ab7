"""The same work in Pillow, scikit-image and scikit-learn. Each answer has the seconds on one thread."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from skimage.feature import local_binary_pattern
from skimage.measure import label, regionprops_table
from sklearn.cluster import KMeans
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.manifold import Isomap
from sklearn.metrics.pairwise import additive_chi2_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

THREE_RINGS = [[8, 1], [16, 2], [24, 3]]
# Textonic searches its grid on this many rows too.
SEARCHED_ROWS = 1000


def fastest(work: Callable[[], object]) -> float:
    """By the rule of clock.js."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 0.3:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def histograms(grey: np.ndarray, rings: list[list[int]], method: str = "uniform") -> np.ndarray:
    codes = ((local_binary_pattern(grey, points, radius, method), points) for points, radius in rings)
    return np.concatenate([np.bincount(own.astype(int).ravel(), minlength=p + 2) / own.size for own, p in codes])


def decode(path: str) -> float:
    return fastest(lambda: np.asarray(Image.open(path)))


def lbp(path: str, rings: list[list[int]], method: str) -> float:
    grey = np.asarray(Image.open(path))
    return fastest(lambda: histograms(grey, rings, method))


def objects(path: str, side: int) -> dict[str, float]:
    """The columns of objects.csv that are not mere arithmetic on the others."""
    mask = np.fromfile(path, np.uint8).reshape(side, side)
    columns = ["area", "equivalent_diameter_area", "perimeter", "axis_major_length", "axis_minor_length", "orientation"]
    seconds = fastest(lambda: regionprops_table(label(mask), properties=[*columns, "centroid", "bbox"]))
    return {"seconds": seconds, "count": int(label(mask).max())}


def usual_recipe(folder: str) -> float:
    """Three-ring LBP and an SVM, from the files of a folder for each class."""
    paths = sorted(Path(folder).glob("*/*"))

    def train() -> None:
        rows = [histograms(np.asarray(Image.open(path)), THREE_RINGS) for path in paths]
        make_pipeline(StandardScaler(), SVC(C=10)).fit(rows, [path.parent.name for path in paths])

    return fastest(train)


def read_rows(folder: str, dims: int) -> np.ndarray:
    return np.fromfile(Path(folder, "values"), np.float32).reshape(-1, dims)


def kmeans(folder: str, dims: int, centres: int, epochs: int) -> float:
    rows, peer = (
        read_rows(folder, dims),
        KMeans(centres, init="random", n_init=1, max_iter=epochs, tol=0, random_state=0),
    )
    return fastest(lambda: peer.fit(rows))


def isomap(folder: str, dims: int, neighbours: int) -> float:
    rows = read_rows(folder, dims)
    return fastest(lambda: Isomap(n_neighbors=neighbours).fit_transform(rows))


def chi2_svm(rows: np.ndarray, labels: np.ndarray, probes: np.ndarray, searches: bool) -> np.ndarray:
    distances = -additive_chi2_kernel(rows)
    mean, c, gamma = distances.mean(), 10.0, 1.0
    if searches:
        some, scores = distances[:SEARCHED_ROWS, :SEARCHED_ROWS], []
        for width in (1.0, 0.25, 4.0):
            search = GridSearchCV(SVC(kernel="precomputed"), {"C": [10, 100, 1, 1000]}, cv=3, refit=False)
            search.fit(np.exp(-width * some / mean), labels[:SEARCHED_ROWS])
            scores.append((search.best_score_, search.best_params_["C"], width))
        _, c, gamma = max(scores)
    svm = SVC(C=c, kernel="precomputed", probability=True, random_state=0).fit(
        np.exp(-gamma * distances / mean), labels
    )
    return svm.classes_[svm.predict_proba(np.exp(gamma * additive_chi2_kernel(probes, rows) / mean)).argmax(1)]


def answers(name: str, rows: np.ndarray, labels: np.ndarray, probes: np.ndarray) -> np.ndarray:
    if name in ("svm", "grid"):
        return chi2_svm(rows, labels, probes, name == "grid")
    if name == "lda":
        scaler, targets = StandardScaler().fit(rows), np.eye(labels.max() + 1)[labels]
        return (
            KernelRidge(kernel="rbf").fit(scaler.transform(rows), targets).predict(scaler.transform(probes)).argmax(1)
        )
    if name == "som":
        nodes = KMeans(min(225, len(rows)), init="random", n_init=1, random_state=0).fit(rows)
        votes = np.zeros((nodes.n_clusters, labels.max() + 1))
        np.add.at(votes, (nodes.labels_, labels), 1)
        return votes.argmax(1)[nodes.predict(probes)]
    peers: dict[str, Any] = {
        "knn": KNeighborsClassifier(3),
        "logistic": make_pipeline(StandardScaler(), LogisticRegression()),
        "network": make_pipeline(StandardScaler(), MLPClassifier(early_stopping=True, random_state=0)),
    }
    return peers[name].fit(rows, labels).predict(probes)


def classify(folder: str, dims: int, name: str) -> dict[str, float]:
    """Trains on the first half of the rows and answers for the second."""
    rows, probes = np.split(read_rows(folder, dims), 2)
    labels, truth = np.split(np.fromfile(Path(folder, "labels"), np.uint8), 2)
    given: list[np.ndarray] = []
    seconds = fastest(lambda: given.append(answers(name, rows, labels, probes)))
    return {"seconds": seconds, "accuracy": float((given[0] == truth).mean())}
