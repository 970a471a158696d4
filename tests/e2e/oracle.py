"""What the protocol says a frame's reply holds, worked out with NumPy."""

import numpy as np

from expect import Only
from frames import Frame, gray
from oracle_figures import Window
from oracle_planes import crop, filtered, judged, luma, rectangle_of, split_channels

DEFAULTS = {
    "stats": ["count", "block_sums", "row_means"], "threshold": None, "block": 16, "bins": 256, "range": None,
    "percentiles": [1, 50, 99], "motion_threshold": None, "border": 1, "labels": None, "min_area": 1,
    "max_spots": 16, "clip": 3, "channels": "luma", "valid": None, "mask": None, "filters": [], "regions": [],
}
# Those that need no reference.
STATISTICS = ["count", "block_sums", "row_means", "column_means", "sum", "mean", "stddev", "min", "max",
              "histogram", "percentiles", "centroid", "sharpness", "motion", "peak", "net", "spots", "beam",
              "image"]
LABEL_STATISTICS = ["label_sums", "label_means"]
BAD_FRAME = {"type": "error", "code": "bad_frame", "fatal": False}


def resolved(settings, picture):
    """The settings, with those that follow the picture's format filled in."""
    floats = next(iter(picture.planes.values())).dtype.kind == "f"
    implied = {"threshold": picture.full_scale / 2, "motion_threshold": picture.full_scale / 50,
               "range": [0, 1 if floats else picture.full_scale + 1],
               "valid": [1, None] if picture.kind == "Z16" else None}
    settings = {key: implied.get(key) if value is None else value for key, value in settings.items()}
    settings["block"] = np.broadcast_to(settings["block"], 2).tolist()
    return settings


def all_stats(settings):
    return set(settings["stats"]).union(*(region.get("stats", []) for region in settings["regions"]))


def mixes_colours(settings):
    names = {step["name"] for step in settings["filters"]} | all_stats(settings)
    return settings["channels"] == "luma" and bool(names & {"sharpness", "median3", "subsample"})


def references_used(settings):
    """Their names, where None stands for labels that are needed and not set."""
    operands = [step.get(key) for step in settings["filters"] for key in ("dark", "flat")]
    names = [name for name in (settings["mask"], *operands) if isinstance(name, str)]
    return names + [settings["labels"]] if all_stats(settings) & set(LABEL_STATISTICS) else names


class Oracle:
    """One connection's view: its settings, its references by name and, for motion, its last frame."""

    def __init__(self, references=None, **settings):
        self.references = {name: np.float32(values) for name, values in (references or {}).items()}
        self.settings, self.windows, self.scene = dict(DEFAULTS), {}, None
        self.set(**settings)

    def set(self, **settings):
        self.settings.update({key: DEFAULTS[key] if value is None else value
                              for key, value in settings.items() if key in DEFAULTS})

    def suits(self, picture, settings):
        return not (picture.bayer and mixes_colours(settings)) and all(
            np.shape(self.references.get(name)) == picture.shape for name in references_used(settings))

    @np.errstate(all="ignore")
    def measure(self, picture):
        """The expected reply to a Picture, a Frame or a 2-D array."""
        if isinstance(picture, Frame):
            picture = picture.picture
        elif isinstance(picture, np.ndarray):
            picture = gray(picture)
        settings = resolved(self.settings, picture)
        if not self.suits(picture, settings):
            return dict(BAD_FRAME)
        settings["labels"] = self.references.get(settings["labels"])

        scene = [picture.shape, picture.kind, picture.full_scale, picture.bayer, self.settings["valid"],
                 *(settings[key] for key in ("block", "channels", "filters", "mask"))]
        before = self.windows if scene == self.scene else {}
        self.windows, self.scene = {}, scene
        height, width = picture.shape

        def channel_figures(name, plane):
            plane = judged(plane, settings["valid"], self.references.get(settings["mask"]))
            plane = filtered(plane, settings["filters"], self.references)
            return self.channel(name, plane, settings, (width, height), before)

        if settings["channels"] == "each":
            planes = split_channels(picture)
            reply = Only(channels=Only({name: channel_figures(name, planes[name]) for name in planes}))
        else:
            reply = channel_figures("luma", luma(picture))
            if (reply["width"], reply["height"]) != (width, height):
                reply["filtered"] = [reply["width"], reply["height"]]
        reply.update(type="frame", width=width, height=height)
        return reply

    def channel(self, name, plane, settings, size, before):
        def figures(key, plane, limit, settings):
            window = Window(plane, settings, limit)
            if "motion" in settings["stats"]:
                self.windows[key], window.before = window, before.get(key)
            result = window.figures()
            window.before = None
            return result

        result = figures(name, plane, size, settings)
        shared = {**settings, "stats": [statistic for statistic in settings["stats"] if statistic != "image"]}
        for region in settings["regions"]:
            x, y, width, height = rectangle = rectangle_of(region)
            key = name, region["name"], rectangle, region.get("shape"), str(region.get("polygon"))
            own = {**shared, **{setting: region[setting] for setting in region.keys() & shared.keys()}}
            part, limit = crop(plane, region), (min(size[0], x + width), min(size[1], y + height))
            result.setdefault("regions", Only())[region["name"]] = part and figures(key, part, limit, own)
        return result


def measure(picture, **settings):
    """The expected reply to a connection's first frame."""
    return Oracle(**settings).measure(picture)
