"""Opens image files, and makes thumbnails and pixel features of them."""

import io
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageOps

from mlviz.arrays import Floats, Ints
from mlviz.errors import InputError
from mlviz.reading import limits
from mlviz.reading.file import Member

# Pillow knows more formats, of which some would start other programs.
FORMATS = ("PNG", "JPEG", "GIF", "BMP", "WEBP", "TIFF", "PPM")
SUFFIXES = {
    ".png", ".jpg", ".jpeg", ".jfif", ".gif", ".bmp", ".webp", ".tif", ".tiff", ".pgm", ".ppm",
    ".pbm", ".heic", ".heif", ".avif",  # the last three so that they are named, and not overlooked
}  # fmt: skip
THUMBNAIL, PIXELS = 64, 32  # sides


class Pictures(NamedTuple):
    thumbnails: Ints
    pixels: Floats  # rows × height × width greys
    faults: dict[int, str]


class Unreadable(InputError):
    """Its words follow the file's name."""


def open_picture(member: Member, side: int) -> Image.Image:
    """Upright and in RGB. A large JPEG is decoded only as finely as `side` needs."""
    try:
        picture: Any = Image.open(io.BytesIO(member.read()), formats=FORMATS)
        picture.draft(None, (side, side))
    except Image.DecompressionBombError:
        picture = None
    except Exception:  # Pillow, zipfile and zlib each have their own
        raise Unreadable("is damaged, or is no PNG, JPEG, GIF, BMP, WebP, TIFF or PNM") from None
    if picture is None or picture.width * picture.height > limits.MAX_PIXELS:
        raise Unreadable(f"has more than the limit of {limits.MAX_PIXELS:,} pixels")
    limits.expect("pictures", "pixel", picture.width * picture.height)
    try:
        return _in_rgb(ImageOps.exif_transpose(picture))
    except Exception:
        raise Unreadable("is a damaged image, or is cut short") from None


def _in_rgb(picture: Any) -> Image.Image:
    if picture.mode.startswith(("I", "F")):  # Pillow would clip all above 255 to white
        greys = np.nan_to_num(np.asarray(picture, dtype=np.float32), posinf=0, neginf=0)
        greys -= min(greys.min(), 0)
        picture = Image.fromarray((greys / (greys.max() or 1) * 255).round().astype(np.uint8))
    if picture.has_transparency_data:
        white = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(white, picture.convert("RGBA"))
    return picture.convert("RGB")


def read_pictures(name: str, members: Sequence[Member]) -> Pictures:
    """Small images of one size keep it. Others are fitted into a square."""
    limits.check_size(name, rows=len(members), cells=len(members) * PIXELS**2 // 4)
    small: dict[int, Image.Image] = {}
    faults, sizes, decoded = {}, set(), 0
    for row, member in enumerate(members):
        limits.expect(name, "thumbnail", row + 1)
        try:
            picture = open_picture(member, 2 * THUMBNAIL).convert("L")
        except Unreadable as error:
            faults[row] = str(error)
            continue
        if (decoded := decoded + picture.width * picture.height) > limits.MAX_ALL_PIXELS:
            raise InputError(f"The images of {name} are too large in all. Make them smaller.")
        sizes.add(picture.size)
        picture.thumbnail((THUMBNAIL, THUMBNAIL))
        small[row] = picture
    as_they_are = len(sizes) == 1 and max(min(sizes)) <= PIXELS
    width, height = sizes.pop() if as_they_are else (THUMBNAIL, THUMBNAIL)
    limits.check_size(name, cells=len(members) * min(width * height, PIXELS**2))
    thumbnails: Any = np.zeros((len(members), height, width), dtype=np.uint8)
    for row, picture in small.items():
        thumbnails[row] = picture if as_they_are else ImageOps.pad(picture, (width, height))
    step = 1 if as_they_are else THUMBNAIL // PIXELS
    squares = thumbnails.reshape(-1, height // step, step, width // step, step)
    return Pictures(thumbnails, squares.mean(axis=(2, 4)), faults)
