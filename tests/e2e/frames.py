"""Pictures, and the protocol's raw pixel formats that carry them. It shares no code with the daemon."""

import json
from dataclasses import dataclass

import numpy as np

BAYER_PATTERNS = ("rggb", "bggr", "grbg", "gbrg")
PLAIN_FORMATS = {"uint8": "gray8", "uint16": "gray16", "int16": "gray16s", "uint32": "gray32",
                 "int32": "gray32s", "float32": "gray32f"}


def ceil_div(a, b):
    return -(-a // b)


@dataclass
class Picture:
    """Samples as stored: `planes` maps "y", or "r" "g" "b", or "y" "u" "v" to 2-D arrays."""

    planes: dict
    full_scale: float
    chroma_step: tuple = (1, 1)
    bayer: str = None
    kind: str = ""  # motion compares only pictures of one kind
    luma: np.ndarray = None  # a colour JPEG's Y, which can't be had from its r, g and b

    @property
    def shape(self):
        return next(iter(self.planes.values())).shape


def natural_scale(samples):
    return 1 if samples.dtype.kind == "f" else int(np.iinfo(samples.dtype).max)


def gray(samples, full_scale=None, bayer=None):
    return Picture({"y": samples}, full_scale or natural_scale(samples), bayer=bayer, kind="gray")


def rgb(samples, full_scale=None, luma=None):
    """From an array of height × width × 3."""
    planes = {name: samples[..., i] for i, name in enumerate("rgb")}
    return Picture(planes, full_scale or natural_scale(samples), kind="rgb", luma=luma)


def yuv(y, u, v, chroma_step, full_scale=None):
    return Picture({"y": y, "u": u, "v": v}, full_scale or natural_scale(y), chroma_step, kind="yuv")


@dataclass(frozen=True)
class Format:
    """`layout` has a word for each plane in memory, which spells the samples of one group of pixels."""

    bits: int
    layout: str = "y"
    word: str = "u1"
    chroma_step: tuple = (1, 1)
    packing: str = None  # how grey samples share bytes
    shift: int = 0  # the bits of a word below its sample
    fields: tuple = ()  # the bits of each colour, from the top of their one word
    aliases: tuple = ()

    @property
    def dtype(self):
        return np.dtype("u1" if self.fields else self.word).newbyteorder("=")

    @property
    def full_scale(self):
        return 1 if self.dtype.kind == "f" else self.least + 2**self.bits - 1

    @property
    def least(self):
        return -2**(self.bits - 1) if self.dtype.kind == "i" else 0

    @property
    def components(self):
        return "rgb" if "r" in self.layout else "yuv" if "u" in self.layout else "y"


def low_aligned(bits, *aliases):
    return Format(bits, word="<u2", aliases=(f"gray{bits}le", f"Mono{bits}", f"Y{bits}", *aliases))


# One or more of each kind, for the sweeps. LAYOUTS has them all.
FORMATS = {
    "gray8": Format(8, aliases=("gray", "grey", "Mono8")),
    "gray10": low_aligned(10),
    "gray12": low_aligned(12),
    "gray14": low_aligned(14),
    "gray16": low_aligned(16, "GRAY16_LE"),
    "gray16be": Format(16, word=">u2", aliases=("GRAY16_BE",)),
    "gray16s": Format(16, word="<i2", aliases=("Int16",)),
    "gray32": Format(32, word="<u4", aliases=("UInt32",)),
    "gray32s": Format(32, word="<i4", aliases=("Int32",)),
    "Z16": Format(16, word="<u2"),
    "gray32f": Format(32, word="<f4", aliases=("grayf32le",)),
    "Mono10p": Format(10, word="<u2", packing="bits"),
    "Mono12p": Format(12, word="<u2", packing="bits"),
    "Mono12Packed": Format(12, word="<u2", packing="gige"),
    "Y10P": Format(10, word="<u2", packing="mipi"),
    "Y12P": Format(12, word="<u2", packing="mipi"),
    "rgb24": Format(8, "rgb", aliases=("rgb", "RGB8")),
    "bgr24": Format(8, "bgr", aliases=("bgr", "BGR8")),
    "rgba": Format(8, "rgbx", aliases=("RGBx",)),
    "bgra": Format(8, "bgrx", aliases=("BGRx",)),
    "rgb48": Format(16, "rgb", "<u2", aliases=("rgb48le",)),
    "rgb32f": Format(32, "rgb", "<f4"),
    "rgb32f_planar": Format(32, "r g b", "<f4"),
    "yuyv": Format(8, "yuyv", chroma_step=(2, 1), aliases=("yuyv422", "YUY2")),
    "uyvy": Format(8, "uyvy", chroma_step=(2, 1), aliases=("uyvy422",)),
    "nv12": Format(8, "y uv", chroma_step=(2, 2)),
    "yuv420p": Format(8, "y u v", chroma_step=(2, 2), aliases=("I420", "YUV420")),
    "yuv422p": Format(8, "y u v", chroma_step=(2, 1)),
    "yuv444p": Format(8, "y u v"),
    "Mono14p": Format(14, word="<u2", packing="bits"),
    "rgb565le": Format(8, "rgb", "<u2", fields=(5, 6, 5)),
    "p010le": Format(10, "y uv", "<u2", (2, 2), shift=6),
    "nv42": Format(8, "y vu"),
}
CHROMA_STEPS = {"410": (4, 4), "411": (4, 1), "420": (2, 2), "422": (2, 1), "440": (1, 2), "444": (1, 1)}


def families(order, word, real):
    """The formats whose names end in `le` or `be`."""
    for bits in (9, 10, 12, 14):
        yield f"gray{bits}{order}", Format(bits, word=word)
    yield f"grayf32{order}", Format(32, word=real)
    yield f"ya16{order}", Format(16, "yx", word)
    for colours in ("rgb", "bgr"):
        yield f"{colours}48{order}", Format(16, colours, word)
        yield f"{colours}a64{order}", Format(16, colours + "x", word)
        yield f"a{colours}64{order}", Format(16, "x" + colours, word)
        yield f"{colours}565{order}", Format(8, colours, word, fields=(5, 6, 5))
    for bits in (9, 10, 12, 14, 16):
        yield f"gbrp{bits}{order}", Format(bits, "g b r", word)
        if bits in (10, 12, 16):
            yield f"gbrap{bits}{order}", Format(bits, "g b r x", word)
        for chroma in ("420", "422", "444"):
            step = CHROMA_STEPS[chroma]
            yield f"yuv{chroma}p{bits}{order}", Format(bits, "y u v", word, step)
            if bits in (10, 12, 16):
                yield f"p{chroma[2]}{bits}{order}", Format(bits, "y uv", word, step, shift=16 - bits)
            if bits in (10, 16) or (bits == 12 and chroma != "420"):
                yield f"yuva{chroma}p{bits}{order}", Format(bits, "y u v x", word, step)
    yield f"gbrpf32{order}", Format(32, "g b r", real)
    yield f"gbrapf32{order}", Format(32, "g b r x", real)


LAYOUTS = {
    **FORMATS,
    **{name: spec for name, spec in (*families("le", "<u2", "<f4"), *families("be", ">u2", ">f4"))
       if name not in ("gray10le", "gray12le", "gray14le", "grayf32le", "rgb48le")},
    "Mono10Packed": Format(10, word="<u2", packing="gige"),
    "Y14P": Format(14, word="<u2", packing="mipi"),
    **{name: Format(8, layout) for name, layout in {
        "ya8": "yx", "argb": "xrgb", "abgr": "xbgr", "gbrp": "g b r", "gbrap": "g b r x",
        "RGB8_Planar": "r g b", "BGR8_Planar": "b g r", "YUV3": "yuv", "YUV8_UYV": "uyv", "ayuv": "xyuv",
        "vuya": "vuyx", "YUVA": "yuvx", "nv24": "y uv"}.items()},
    **{name: Format(8, layout, chroma_step=(2, 1)) for name, layout in {
        "yvyu422": "yvyu", "vyuy422": "vyuy", "nv16": "y uv", "nv61": "y vu"}.items()},
    "nv21": Format(8, "y vu", chroma_step=(2, 2)),
    **{f"{order}{chroma}p": Format(8, " ".join(order.replace("a", "x")), chroma_step=CHROMA_STEPS[chroma])
       for order, chromas in (("yuv", "410 411 440"), ("yvu", "410 420 422 444"), ("yuva", "420 422 444"))
       for chroma in chromas.split()},
    **{f"{order}{bits}": Format(bits, order.lower().replace("a", "x"), "<u2")
       for order in ("RGB", "BGR", "RGBa", "BGRa") for bits in (10, 12, 14)},
    **{f"RGB{bits}_Planar": Format(bits, "r g b", "<u2") for bits in (10, 12, 16)},
}
MONO_FORMATS = [name for name, spec in FORMATS.items() if spec.components == "y"]
CANONICAL = {alias.lower(): name for name, spec in LAYOUTS.items() for alias in (name, *spec.aliases)}


def resolve(name):
    """The format's canonical name, and the Bayer pattern that a GenICam name implies."""
    name = name.lower()
    if name.startswith("bayer"):
        return CANONICAL["mono" + name[7:]], next(p for p in BAYER_PATTERNS if p.startswith(name[5:7]))
    return CANONICAL[name], None


def component_shape(spec, name, width, height):
    across, down = spec.chroma_step if name in "uv" else (1, 1)
    return ceil_div(height, down), ceil_div(width, across)


def bit_order(spec):
    """For one group of a packed format: the sample bit (sample × bits + bit) at each bit of its bytes."""
    low = spec.bits - 8
    if spec.packing == "gige":  # each sample has half of the middle byte, and spare bits come last in a group
        samples, spare = np.arange(2 * spec.bits).reshape(2, -1), np.arange(2 * spec.bits, 24).reshape(2, -1)
        middle = np.hstack([samples[:, :low], spare]).ravel()
        return np.concatenate([samples[0, low:], middle, samples[1, low:]])
    samples = np.arange(np.lcm(low, 8) // low * spec.bits).reshape(-1, spec.bits)
    if spec.packing == "mipi":
        return np.concatenate([samples[:, low:].ravel(), samples[:, :low].ravel()])
    return samples[0]


@dataclass
class MemoryPlane:
    word: str
    rows: int
    groups: int
    row_bits: int
    stride_bits: int

    @property
    def size(self):
        return ceil_div(self.rows * self.stride_bits, 8)


def memory_planes(spec, width, height, stride=None):
    """`stride` is the first plane's, or a list with each plane's."""
    planes, word_bits = [], spec.dtype.itemsize * 8
    for word in spec.layout.split():
        rows, columns = component_shape(spec, word[0], width, height)
        group_bits = len(bit_order(spec)) if spec.packing else sum(spec.fields) or len(word) * word_bits
        groups = ceil_div(columns, group_bits // spec.bits if spec.packing else word.count(word[0]))
        row_bits = stride_bits = groups * group_bits
        if isinstance(stride, list):
            stride_bits = 8 * stride[len(planes)]
        elif stride:
            own = ceil_div(stride * len(word), spec.chroma_step[0]) if planes and word[0] in "uv" else stride
            stride_bits = 8 * max(own, ceil_div(row_bits, 8))
        planes.append(MemoryPlane(word, rows, groups, row_bits, stride_bits))
    return planes


def row_bytes(format, width):
    """The smallest stride."""
    return ceil_div(memory_planes(LAYOUTS[resolve(format)[0]], width, 1)[0].row_bits, 8)


def positions(word, name, count):
    """Where the first `count` samples of a component stand in a row of groups."""
    return np.flatnonzero(np.array(list(word * count)) == name)[:count]


def pack_bits(spec, plane, samples, noise):
    order = bit_order(spec)
    padded = np.resize(noise.astype(np.uint16) * 257, (plane.rows, plane.groups * (len(order) // spec.bits)))
    padded[:, : samples.shape[1]] = samples
    spread = padded[..., None] >> np.arange(spec.bits, dtype=np.uint16) & 1
    spread = spread.reshape(plane.rows, plane.groups, -1)
    bits = np.resize(np.unpackbits(noise), (plane.rows, plane.groups, len(order)))
    bits[..., : spread.shape[2]] = spread
    rows = np.unpackbits(noise)
    view = rows[: plane.rows * plane.stride_bits].reshape(plane.rows, -1)
    view[:, : plane.row_bits] = bits[..., order].reshape(plane.rows, -1)
    return np.packbits(rows, bitorder="little")


def widened(samples, bits):
    """The bytes that keep their top `bits`, and repeat them below."""
    top = samples >> 8 - bits << 8 - bits
    return top | top >> bits


def pack_words(spec, plane, components, noise):
    rows = noise.reshape(plane.rows, -1)
    words = rows[:, : plane.row_bits // 8].copy().view(spec.word)
    if spec.fields:
        words[:] = 0
        for name, bits in zip(plane.word, spec.fields):
            words[:] = words << bits | components[name] >> 8 - bits
    for name in () if spec.fields else set(plane.word) - {"x"}:
        at, samples = positions(plane.word, name, components[name].shape[1]), components[name]
        words[:, at] = samples << spec.shift | words[:, at] % 2**spec.shift if spec.shift else samples
    rows[:, : plane.row_bits // 8] = words.view(np.uint8)
    return noise


def pack(format, components, stride=None):
    """The bytes of a frame. Padding is noise, so a reader that strays into it gets a wrong answer."""
    spec = LAYOUTS[resolve(format)[0]]
    height, width = components[spec.components[0]].shape
    if spec.layout == "y" and not spec.packing and not stride:
        return components["y"].astype(spec.word).tobytes()
    rng = np.random.default_rng(0)
    parts = []
    for plane in memory_planes(spec, width, height, stride):
        noise = rng.integers(0, 256, plane.size, np.uint8)
        parts.append(pack_bits(spec, plane, components["y"], noise) if spec.packing
                     else pack_words(spec, plane, components, noise))
    return b"".join(part.tobytes() for part in parts)


def unpack_bits(spec, plane, data):
    order = bit_order(spec)
    bits = np.unpackbits(data, bitorder="little")[: plane.rows * plane.stride_bits].reshape(plane.rows, -1)
    bits = bits[:, : plane.row_bits].reshape(plane.rows, -1, len(order))[..., np.argsort(order)]
    bits = bits[..., : len(order) // spec.bits * spec.bits]
    return bits.reshape(plane.rows, -1, spec.bits) @ (1 << np.arange(spec.bits, dtype=np.uint16))


def unpack(header, data):
    """The picture in a raw frame."""
    name, bayer = resolve(header.get("format", "gray8"))
    spec, width, height = LAYOUTS[name], header["width"], header["height"]
    components, offset = {}, 0
    strides = header.get("plane_strides", header.get("stride"))
    for index, plane in enumerate(memory_planes(spec, width, height, strides)):
        offset = header["plane_offsets"][index] if "plane_offsets" in header else offset
        part = np.frombuffer(data[offset:offset + plane.size].ljust(plane.size, b"\0"), np.uint8)
        offset += plane.size
        if spec.packing:
            components["y"] = unpack_bits(spec, plane, part)[:, :width]
            continue
        words = part.reshape(plane.rows, -1)[:, : plane.row_bits // 8].copy().view(spec.word)
        if spec.fields:
            for component, bits in reversed(list(zip(plane.word, spec.fields))):
                components[component] = widened((words << 8 - bits).astype(np.uint8), bits)
                words = words >> bits
            continue
        words = words >> spec.shift if spec.shift else words
        for component in set(plane.word) - {"x"}:
            columns = component_shape(spec, component, width, height)[1]
            components[component] = words[:, positions(plane.word, component, columns)].astype(spec.dtype)
    planes = {component: components[component] for component in spec.components}
    full_scale = header.get("full_scale", spec.full_scale)
    return Picture(planes, full_scale, spec.chroma_step, header.get("bayer", bayer), name)


def json_line(value):
    return json.dumps(value, separators=(",", ":")).encode() + b"\n"


@dataclass
class Frame:
    header: dict
    data: bytes
    picture: Picture

    def message(self, **fields):
        """The header, with more fields if given, and the bytes."""
        return json_line({**self.header, **fields}) + self.data


def raw_frame(samples, format=None, stride=None, bayer=None, full_scale=None):
    """From a 2-D array, or a dict of them by component. An array's type gives the default format."""
    format = format or PLAIN_FORMATS[samples.dtype.name]
    name, implied_bayer = resolve(format)
    spec = LAYOUTS[name]
    given = samples if isinstance(samples, dict) else {"y": samples}
    planes = {component: given[component].astype(spec.dtype) for component in spec.components}
    planes.update({colour: widened(planes[colour], bits) for colour, bits in zip(spec.layout, spec.fields)})
    picture = Picture(planes, full_scale or spec.full_scale, spec.chroma_step, bayer or implied_bayer, name)
    header = {"width": picture.shape[1], "height": picture.shape[0], "format": format}
    optional = {"stride": stride, "bayer": bayer, "full_scale": full_scale}
    header.update({key: value for key, value in optional.items() if value})
    return Frame(header, pack(format, planes, stride), picture)


def with_planes(frame, strides=None, offsets=None):
    """The same picture with `plane_strides` or `plane_offsets`. What lies between the planes is noise."""
    format, (height, width) = frame.header["format"], frame.picture.shape
    stride = strides or frame.header.get("stride")
    data = pack(format, frame.picture.planes, stride)
    if offsets:
        sizes = [plane.size for plane in memory_planes(LAYOUTS[resolve(format)[0]], width, height, stride)]
        moved = bytearray(np.random.default_rng(0).bytes(int(max(np.add(offsets, sizes)))))
        for offset, size in zip(offsets, sizes, strict=True):
            moved[offset:offset + size], data = data[:size], data[size:]
        data = bytes(moved)
    fields = {key: value for key, value in (("plane_strides", strides), ("plane_offsets", offsets)) if value}
    return Frame({**frame.header, **fields}, data, frame.picture)


def noise(rng, spec, shape):
    if spec.dtype.kind == "f":
        return rng.random(shape, np.float32)
    return rng.integers(spec.least, spec.full_scale, shape, spec.dtype, endpoint=True)


def random_frame(seed, width=40, height=24, format="gray8", padding=None, bayer=None, fill=noise):
    """`seed` is a number or a NumPy generator. With `padding`, rows have a stride of that many more bytes."""
    rng = np.random.default_rng(seed)
    spec = LAYOUTS[resolve(format)[0]]
    planes = {name: fill(rng, spec, component_shape(spec, name, width, height)) for name in spec.components}
    return raw_frame(planes, format, None if padding is None else row_bytes(format, width) + padding, bayer)
