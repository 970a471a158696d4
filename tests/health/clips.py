"""The scenes and signals of the matrix, and their H.264 clips."""

from pathlib import Path
from typing import NamedTuple

import footage
from harness import SHARED

OPENCV = Path("/usr/share/doc/opencv-doc/examples/data")


class Scene(NamedTuple):
    name: str
    path: Path
    every: int = 1  # of a video's frames
    light: float = 1


# The limits in health/ were chosen on these...
TUNING = [
    Scene("street", OPENCV / "vtest.avi", every=10),
    Scene("dim street", OPENCV / "vtest.avi", every=30, light=0.55),
    Scene("tree", OPENCV / "tree.avi", every=4),
    Scene("office", OPENCV / "left0*.jpg"),
    Scene("hall", OPENCV / "basketball*.png"),
    Scene("facade", OPENCV / "building.jpg"),
    Scene("sky", OPENCV / "home.jpg"),
    Scene("desk", OPENCV / "stuff.jpg"),
    Scene("haze", OPENCV / "aero1.jpg"),
    Scene("fruit", OPENCV / "fruits.jpg"),
    Scene("trail", SHARED / "samples/Reconyx_HC500_Hyperfire.jpg"),
    Scene("cell", SHARED / "samples/cell.pgm"),
]

# ...and never on these.
HELD_OUT = [
    Scene("lane", OPENCV / "leuvenA.jpg"),
    Scene("dim lane", OPENCV / "leuvenB.jpg", light=0.5),
    Scene("toys", OPENCV / "rubberwhale*.png"),
    Scene("plant", OPENCV / "aloeL.jpg"),
    Scene("wall", OPENCV / "graf1.png"),
    Scene("boxes", OPENCV / "box_in_scene.png"),
    Scene("page", OPENCV / "sudoku.png"),
    Scene("orange", OPENCV / "orange.jpg"),
    Scene("blocks", OPENCV / "blox.jpg"),
    Scene("circuit", OPENCV / "board.jpg"),
    Scene("coins", SHARED / "samples/coins.pgm"),
    Scene("pond", SHARED / "samples/frozenpond.mpo"),
]

SIZES = [(320, 240), (768, 576), (1920, 1080), (3840, 2160)]


def takes(scenes, widths):
    """Each scene at each size, but only every fourth in 4K, which is slow. Depths and ranges take turns."""
    for i, scene in enumerate(scenes):
        for j, size in enumerate(SIZES):
            turn = i + i // 4 + j
            if size[0] in widths and (size != SIZES[-1] or i % 4 == 0):
                yield scene, footage.Signal(*size, bits=(8, 16)[turn % 2], limited=turn % 4 > 1)


def clip(scene, signal, folder):
    """The path of the clip of all the scripts, which is made unless it is there."""
    path = folder / f"{scene.name} {' '.join(map(str, signal))}.h264"
    if not path.exists():
        pictures = footage.read_pictures(scene.path, signal.width, signal.height, every=scene.every)
        partial = path.with_suffix(".partial")
        signal.encode(footage.film(pictures * scene.light, sum(footage.SCRIPTS, [])), partial)
        partial.rename(path)
    return path
