"""Writes the benchmarks' inputs: seeded collages and crops of some source photos, each with a known class."""

from functools import cache
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image, ImageOps
from skimage.filters import gaussian

CLASSES = 4
ACROSS, DOWN = 4, 3
MOST_SOURCES = 24


@cache
def sources(folder: str) -> list[Image.Image]:
    paths = sorted(path for path in Path(folder).rglob("*") if path.suffix.lower() in (".jpg", ".jpeg", ".png"))
    large = (image for image in map(Image.open, paths) if min(image.size) >= 256)
    images = [image.convert("RGB") for _, image in zip(range(MOST_SOURCES), large)]
    if len(images) < CLASSES:
        raise ValueError(f"{folder} needs at least {CLASSES} photos of 256x256 pixels or more")
    return images


def piece(folder: str, kind: int, size: tuple[int, int], rng: np.random.Generator) -> Image.Image:
    """A random part of a source of this class. It keeps the source's pixels where it fits, as resizing blurs."""
    choices = sources(folder)[kind::CLASSES]
    source = choices[rng.integers(len(choices))]
    width, height = (min(wanted, side - 32) for wanted, side in zip(size, source.size))
    x, y = int(rng.integers(source.width - width)), int(rng.integers(source.height - height))
    part = source.crop((x, y, x + width, y + height))
    pixels = np.asarray(ImageOps.mirror(part) if rng.random() < 0.5 else part)
    return Image.fromarray(np.pad(pixels, ((0, size[1] - height), (0, size[0] - width), (0, 0)), "reflect"))


def collage(folder: str, number: int, width: int, height: int) -> tuple[Image.Image, Image.Image]:
    """A photo and its mask of classes."""
    rng, cell = np.random.default_rng(number), (-(-width // ACROSS), -(-height // DOWN))
    photo, mask = Image.new("RGB", (width, height)), Image.new("L", (width, height))
    for row, column in np.ndindex(DOWN, ACROSS):
        kind, x, y = (number + row + column) % CLASSES, column * cell[0], row * cell[1]
        photo.paste(piece(folder, kind, cell, rng), (x, y))
        mask.paste(kind, (x, y, x + cell[0], y + cell[1]))
    return photo, mask


def deepened(pixels: np.ndarray) -> np.ndarray:
    """Noise fills the low byte, so that 16 bits cannot be handled as 8."""
    return pixels.astype(np.uint16) << 8 | np.random.default_rng(0).integers(256, size=pixels.shape, dtype=np.uint16)


def photo(folder: str, out: str, number: int, width: int, height: int, form: str) -> str:
    """`form` is the file's ending: grey, rgb, rgba or mask, then 8 or 16 bits, and the format, as in grey16.png."""
    path, (content, suffix) = Path(out, f"{number}-{width}-{form}"), form.split(".")
    image, mask = collage(folder, number, width, height)
    channels = content.rstrip("0123456789")
    pixels = np.asarray(mask if channels == "mask" else image.convert("L" if channels == "grey" else channels.upper()))
    if content.endswith("16"):
        pixels = deepened(pixels)
    if suffix == "raw":
        pixels.tofile(path)
    elif suffix == "tif":
        tifffile.imwrite(path, pixels)
    else:
        Image.fromarray(pixels).save(path, quality=90, compress_level=3)
    return str(path)


def micrograph(folder: str, out: str, side: int, number: int) -> list[str]:
    """A grey collage with dark spots on a grid of 32 pixels, and the mask of those."""
    grey = np.asarray(collage(folder, number, side, side)[0].convert("L"))
    across, down = np.indices((side, side)) % 32 - 15.5
    spots = np.hypot(across, down) < 4
    paths = [Path(out, f"micrograph-{side}-{number}{ending}.png") for ending in ("", "-mask")]
    Image.fromarray((100 + grey // 4 - 60 * spots).astype(np.uint8)).save(paths[0], compress_level=3)
    Image.fromarray(spots.astype(np.uint8)).save(paths[1])
    return [str(path) for path in paths]


def blobs(out: str, side: int, sigma: float) -> str:
    """The bytes of a mask in which ragged blobs of all sizes cover a fifth."""
    noise = gaussian(np.random.default_rng(side).standard_normal((side, side), np.float32), sigma)
    path = Path(out, f"blobs-{side}-{sigma}")
    (noise > np.quantile(noise, 0.8)).astype(np.uint8).tofile(path)
    return str(path)


def powder(out: str, side: int, count: int) -> str:
    """A folder of images with a grain in each cell of 8 pixels. The first has its mask."""
    rng = np.random.default_rng(count)
    root = Path(out, f"powder-{side}-{count}")
    across, down = np.indices((side, side)) % 8 - 3.5
    for folder in ("images", "masks"):
        (root / folder).mkdir(parents=True)
    for number in range(count):
        radii = rng.uniform(1, 3, (side // 8, side // 8)).repeat(8, 0).repeat(8, 1)
        grains = np.hypot(across, down) < radii
        grey = 60 + 120 * grains + rng.integers(0, 30, grains.shape)
        Image.fromarray(grey.astype(np.uint8)).save(root / f"images/{number}.png", compress_level=1)
        if number == 0:
            Image.fromarray(grains.astype(np.uint8)).save(root / "masks/0.png")
    return str(root)


def class_folders(folder: str, out: str, count: int, side: int) -> str:
    rng, root = np.random.default_rng(count), Path(out, f"classes-{count}-{side}")
    for number in range(count):
        path = root / f"class{number % CLASSES}" / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        piece(folder, number % CLASSES, (side, side), rng).convert("L").save(path, quality=90)
    return str(root)


def video(folder: str, out: str, rate: int) -> str:
    """A pan of 1280x720 pixels, for Chromium's file-backed camera."""
    path, planes = Path(out, f"{rate}.y4m"), np.asarray(collage(folder, 99, 1600, 720)[0].convert("YCbCr"))
    with path.open("wb") as file:
        file.write(f"YUV4MPEG2 W1280 H720 F{rate}:1 Ip A1:1 C420jpeg\n".encode())
        for left in range(0, 320, 8):
            frame = planes[:, left : left + 1280]
            file.writelines([b"FRAME\n", frame[..., 0].tobytes(), *(frame[::2, ::2, at].tobytes() for at in (1, 2))])
    return str(path)
