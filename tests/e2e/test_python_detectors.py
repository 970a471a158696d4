"""Runs the recipes of docs/detectors.md on HDF5 files, and on a stand-in for a detector's stream."""

import datetime
import threading

import numpy as np
import pytest

import bslz4
from harness import TIMEOUT, need_bitshuffle
from test_python import framestat
from test_python_docs import HDF5, PREAMBLE, STREAM, default_socket  # noqa: F401

SHAPE = (480, 640)
LATTICE = [(x, y) for x in range(80, 640, 160) for y in range(60, 480, 120)]
PEAKS = [[], LATTICE, LATTICE[:1]]
BITSHUFFLE, LZ4 = 32008, 2


def exposures(dtype):
    """With 0, 16 and 1 spots, and a gap of 17 rows."""
    stack = np.random.default_rng(0).poisson(0.5, (len(PEAKS), *SHAPE)).astype(dtype)
    for counts, peaks in zip(stack, PEAKS):
        for x, y in peaks:
            counts[y - 1:y + 2, x - 1:x + 2] = 80
    stack[:, 195:212] = np.array(-1).astype(dtype)
    return stack


def run_recipe(recipe, capsys, monkeypatch, **variables):
    """Checks what it prints, and returns the types of the images that it measured."""
    kinds, plain_map = set(), framestat.Client.map

    def noting_map(client, images, **options):
        return plain_map(client, (kinds.add(type(image)) or image for image in images), **options)

    monkeypatch.setattr(framestat.Client, "map", noting_map)
    exec(PREAMBLE + recipe[0], variables)
    assert capsys.readouterr().out == recipe[1]
    return kinds


# Each of these writes a dataset.

def ready_chunks(file, name, stack, skip_filter=False):
    """As a detector does."""
    dataset = file.create_dataset(name, stack.shape, stack.dtype, chunks=(1,) * (stack.ndim - 2) + SHAPE,
                                  compression=BITSHUFFLE, compression_opts=(0, LZ4),
                                  allow_unknown_filter=True)
    for index in np.ndindex(stack.shape[:-2]):
        data = stack[index].tobytes() if skip_filter else bslz4.encode(stack[index])
        dataset.id.write_direct_chunk((*index, 0, 0), data, int(skip_filter))


def with_channels(file, name, stack):
    ready_chunks(file, name, stack[:, None])


def filter_skipped(file, name, stack):
    ready_chunks(file, name, stack, skip_filter=True)


def by_the_plugin(file, name, stack, chunks=(1, *SHAPE)):
    need_bitshuffle("bitshuffle.h5")
    file.create_dataset(name, data=stack, chunks=chunks, compression=BITSHUFFLE, compression_opts=(0, LZ4))


def in_tiles(file, name, stack):
    by_the_plugin(file, name, stack, (1, 240, 320))


def by_gzip(file, name, stack):
    file.create_dataset(name, data=stack, chunks=(1, *SHAPE), compression="gzip", compression_opts=1)


@pytest.mark.parametrize("write, dtype, kind", [
    (ready_chunks, "u4", framestat.Chunk), (with_channels, "u2", framestat.Chunk),
    (by_the_plugin, "i4", framestat.Chunk), (by_the_plugin, "u1", framestat.Chunk),
    (filter_skipped, "u2", np.ndarray), (in_tiles, "u2", np.ndarray), (by_gzip, "u2", np.ndarray)])
def test_an_hdf5_file(tmp_path, monkeypatch, capsys, write, dtype, kind):
    h5py = pytest.importorskip("h5py")
    monkeypatch.chdir(tmp_path)
    for number, stack in enumerate(np.split(exposures(dtype), [2]), 1):
        with h5py.File(f"series_1_data_{number:06}.h5", "w") as file:
            write(file, "entry/data/data", stack)
    assert run_recipe(HDF5, capsys, monkeypatch) == {kind}


def series(dtype, compressed, with_mask):
    """Stream V2's messages: the end of a series that was under way, and then one that lacks its image 2."""
    cbor2 = pytest.importorskip("cbor2")

    def array(samples):
        tag, data = {1: 64, 2: 69, 4: 70}[samples.itemsize], samples.tobytes()
        if compressed:
            data = cbor2.CBORTag(56500, ["bslz4", samples.itemsize, bslz4.encode(samples)])
        return cbor2.CBORTag(40, [samples.shape, cbor2.CBORTag(tag, data)])

    def message(type, series_id=1, **fields):
        fields = {"type": type, "series_id": series_id, "series_unique_id": f"id{series_id}", **fields}
        return cbor2.dumps(cbor2.CBORTag(55799, fields))

    stack, mask, hertz = exposures(dtype), np.zeros(SHAPE, "u4"), 50_000_000
    date = datetime.datetime(2024, 1, 1, tzinfo=datetime.timezone.utc)
    if with_mask:
        stack[:, 5:7, 5:7], mask[5:7, 5:7] = 99, 1 << 4
    start = message("start", arm_date=date, channels=["threshold_1", "threshold_2"], image_size_x=SHAPE[1],
                    image_size_y=SHAPE[0], number_of_images=4, saturation_value=np.iinfo(dtype).max - 1,
                    **({"pixel_mask": {"threshold_1": array(mask)}} if with_mask else {}))
    images = [message("image", image_id=number, series_date=date, real_time=[99_000, hertz],
                      start_time=[number * 100_000, hertz], stop_time=[number * 100_000 + 99_000, hertz],
                      data={"threshold_1": array(counts), "threshold_2": array(counts // 20)})
              for number, counts in zip([0, 1, 3], stack)]
    return [message("end", series_id=0), start, *images, message("end")]


@pytest.mark.parametrize("dtype, kind, with_mask", [
    ("u4", framestat.Chunk, True), ("u2", framestat.Chunk, False), ("u1", np.ndarray, True)])
def test_a_stream(monkeypatch, capsys, dtype, kind, with_mask):
    zmq = pytest.importorskip("zmq")
    messages = series(dtype, kind is framestat.Chunk, with_mask)
    with zmq.Context() as context, context.socket(zmq.PUSH) as detector:
        detector.sndtimeo, detector.linger = int(TIMEOUT * 1000), 0
        address = f"tcp://127.0.0.1:{detector.bind_to_random_port('tcp://127.0.0.1')}"
        sender = threading.Thread(target=lambda: [detector.send(message) for message in messages])
        sender.start()
        try:
            assert run_recipe(STREAM, capsys, monkeypatch, address=address) == {kind}
        finally:
            sender.join()
