"""framestat's command line, `watch` and `status`."""

import json
import os
import re
import socket

import pytest

from commands import framestat, printed, running
from frames import random_frame
from harness import FRAMESTAT, FRAMESTATD, ROOT, TIMEOUT, need_program, parse_line, run, wait_until

COMMANDS = ["send", "record", "fetch", "forget", "tune", "learn", "snapshot", "watch", "status", "top",
            "bench"]


@pytest.mark.parametrize("command, page", [*(([FRAMESTAT, name], "framestat.1") for name in COMMANDS),
                                           ([FRAMESTATD], "framestatd.8")])
def test_help_has_examples_and_the_manual_has_every_option(command, page):
    done = run([*command, "--help"], text=True)
    assert done.returncode == 0 and "Example" in done.stdout
    manual = (ROOT / "docs" / page).read_text().replace("\\-", "-")
    options = re.findall(r"^  (--[\w-]+)", done.stdout, re.M)
    assert options and [option for option in options if option not in manual] == []


@pytest.mark.parametrize("arguments, words", [
    (["sned"], "unknown command"), (["send", "--treshold", "3"], "--treshold"), (["send", "-x"], "-x"),
    (["send", "--block"], "needs a value"), (["send", "--threshold", "12abc"], "12abc"),
    (["send", "--threshold", "nan"], "nan"), (["send", "--size", "0x5"], "WxH"),
    (["send", "--size", "640"], "WxH"), (["send", "--format", "gray8"], "--size"),
    (["send", "--size", "4x4", "--format", "Mono12q"], "Mono12p"),
    (["send", "--size", "4x4", "--stride", "3"], "4 bytes"), (["send", "--settings", "[1]"], "JSON"),
    (["send", "--region", "a=1,2,3"], "NAME=X,Y,W,H"), (["watch", "a", "b"], "unexpected"),
    (["status", "--json", "--prometheus"], "one of"), (["bench", "--connections", "0"], "--connections"),
    (["bench", "--transport", "tcp"], "shm or copy"), (["bench", "--duration", "-1"], "--duration"),
    (["send", "--valid", "5"], "LOW,HIGH"), (["send", "--valid", "1,2,3"], "LOW,HIGH"),
    (["send", "--clip", "maybe"], "maybe"), (["send", "--filter", "correct=a,b,c"], "correct=a,b,c"),
    (["send", "--filter", "subsample=2,3"], "--filter"), (["send", "--polygon", "a=0,0,5,5,9"], "X,Y"),
    *((["send", "--filter", text], text) for text in (
        "correct=a,dark=b", "correct=flat=a,flat=b", "correct=gain=1,a,b,2", "subsample=2,factor=3",
        "subsample=name=2", "correct=drak=")),
    (["send", "--region-stats", "a=mean"], "must follow"), (["send", "--reference", "a"], "NAME=FILE"),
    (["send", "--region", "a=0,0,1,1", "--region-threshold", "a=x"], "NAME=T"),
    (["send", "--stride", "9"], "--size"), (["send", "--format", "gray16"], "--size"),
    (["send", "--number", "-1"], "--number"), (["send", "--size", "2x2", "--bayer", 'a"'], "rggb"),
    (["send", "--plane-offsets", "0"], "--size"), (["send", "--plane-strides", "1.5"], "A,B"),
    *((["send", "--size", "4x4", "--format", "nv12", *flags.split()], words) for flags, words in [
        ("--plane-offsets 0", "has 2"), ("--plane-strides 4,3", "plane 2 has 4"),
        ("--plane-strides 4,4 --stride 8", "contradicts")]),
    (["bench", "--format", "gray32f", "--full-scale", "9"], "integer formats"),
    (["record"], "name the"), (["record", "a", "--stream", "s", "file"], "can't go with"),
    (["record", "a", "--timeout", "1"], "needs --stream"), (["record", "a", "--mask", "m"], "--filtered"),
    (["record", "a", "--stats", "mean"], "--stats"), (["fetch"], "name a"), (["forget"], "name a"),
    (["fetch", "a", "b", "-o", "c"], "once"), (["record", "0.pgm", "1.pgm"], "comes before the files"),
    (["send", "a.bslz4"], "--size"), (["send", "--size", "4x4", "--compression", "lz4"], "takes bslz4"),
    (["record", "a", "--size", "4x4", "--format", "Mono12p", "--compression", "bslz4"], "one-channel"),
    (["bench", "--size", "4x4", "--compression", "bslz4"], "name some"),
    (["bench", "--transport", "mjpeg"], "JPEG files"), (["bench", "--random-intervals"], "needs --rate"),
    (["bench", "--arrays=0"], "--arrays"), (["tune"], "name a"), (["learn"], "name a"),
    (["tune", "a", "--stream", "b"], "once"), (["snapshot"], "name a"),
    (["snapshot", "a", "--range", "3,3"], "BLACK,WHITE"),
    *((["send", "--check", text], text) for text in (
        "", "mean", "mean>", ">5", "mean=..", "mean=0...5", "mean>5<9", "5<mean>7", "1<mean<2<3", "mean=>5",
        "mean!5", ":mean>5", "mean>5 for", "mean>5 for 2min", "mean>nan", "mean>1,5")),
    *((["send", f"--health={text}"], text) for text in ("", "dark", "for=soon", "for=1,,")),
])
def test_bad_options_exit_2(tmp_path, arguments, words):
    done = framestat(tmp_path / "none", *arguments, status=2)
    assert words in done.stderr.decode() and not done.stdout


@pytest.mark.parametrize("command, own", [
    ("send", "size format stride bayer"),
    ("bench", "size format file connections transport duration frames warmup depth rate working-set pid")])
def test_abbreviations_mean_what_they_did_in_the_first_release(tmp_path, command, own):
    names = f"""{own} socket stats threshold block bins range percentiles motion-threshold channels filter
                region stream settings""".split()
    for prefix in {name[:length] for name in names for length in range(1, len(name) + 1)}:
        meant = [name for name in names if name.startswith(prefix)]
        words = f"--{meant[0]} needs a value" if len(meant) == 1 else f"ambiguous option --{prefix};"
        assert words in framestat(tmp_path / "none", command, f"--{prefix}", status=2).stderr.decode()


def test_abbreviations_may_stand_among_the_files(daemon, tmp_path):
    for name in "abc":
        (tmp_path / name).write_bytes(b"P5 2 1 255\n\x02\x05")
    replies = printed(framestat(daemon.path, "send", "a", "--re", "r=1,0,1,1", "b", "--reg=l=0,0,1,1", "--m",
                                "3", "c", "--sta", "sum", "--va", "3,", cwd=tmp_path))
    assert [(reply["file"], reply["regions"]["l"]["sum"], reply["regions"]["r"]["sum"])
            for reply in replies] == [(name, 0, 5) for name in "abc"]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_failed_connection_says_what_to_do(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    name = ["dark"] if command in COMMANDS[1:7] else []
    assert b"none: no such socket" in framestat("none", command, *name, status=3).stderr
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind("stale")
    assert b"systemctl start" in framestat("stale", command, *name, status=3).stderr


def test_a_user_outside_the_group_is_told_to_join_it(start_daemon):
    daemon = start_daemon()
    daemon.path.chmod(0)
    unprivileged = [need_program("setpriv"), "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    done = run([*unprivileged, FRAMESTAT, "status", "--socket", daemon.path])
    assert done.returncode == 3 and b"usermod -aG framestat" in done.stderr


def test_the_flag_wins_over_the_environment(daemon):
    for flags, variable in ([], daemon.path), (["--socket", daemon.path], daemon.folder / "none"):
        done = run([FRAMESTAT, *flags, "status", "--json"],
                   env=os.environ | {"FRAMESTAT_SOCKET": str(variable)})
        assert printed(done)[0]["backend"] == daemon.backend


def test_refusals_have_their_own_exit_status(start_daemon):
    daemon = start_daemon(config={"listeners": [{"path": "door", "watch": False}],
                                  "limits": {"connections": 2}})
    assert b"bad_request" in framestat(daemon.path, "watch", "--reconnect", status=2).stderr
    wait_until(lambda: daemon.connect().ask({"op": "set"})["type"] == "ok")
    wait_until(lambda: daemon.connect().ask({"op": "set"})["type"] == "ok")
    assert b"busy" in framestat(daemon.path, "send", status=3).stderr


@pytest.mark.parametrize("command", ["send", "bench"])
@pytest.mark.parametrize("count", [100, 1000])  # the second overflows the socket's buffer too
def test_settings_past_line_bytes_get_the_daemons_message(daemon, command, count):
    corners = " ".join(f"{1000 + corner},{1000 + corner % 2 * 500}" for corner in range(64))
    polygons = [f"--polygon={name}={corners}" for name in range(count)]
    done = framestat(daemon.path, command, *polygons, status=2)
    assert b"line_bytes" in done.stderr and b"too_large" in done.stderr


def without(*descriptors):
    """A prefix that runs a command with these closed."""
    return ["sh", "-c", 'exec "$@" ' + " ".join(f"{fd}>&-" for fd in descriptors), "sh"]


@pytest.mark.parametrize("closed", [[0], [1], [2], [0, 1, 2]], ids=str)
@pytest.mark.parametrize("arguments", ["send", "send good bad good", "status", "watch --count 1", "top",
                                       "bench --size 8x8 --frames 1 --warmup 0 --working-set 1K"])
def test_the_socket_never_stands_in_for_a_closed_descriptor(start_daemon, tmp_path, closed, arguments):
    daemon, frame = start_daemon(), b"P5 2 1 255\n\x02\x05"
    (tmp_path / "good").write_bytes(frame)
    with running(*without(*closed), FRAMESTAT, "--socket", daemon.path, *arguments.split(),
                 cwd=tmp_path) as process:
        wait_until(lambda: daemon.exchange(frame) and process.poll() is not None or
                   arguments == "send" and 0 not in closed, "the command to end")
        output, messages = process.communicate(frame, TIMEOUT)

    if arguments == "top":
        status, words = 2, b"needs a terminal"
    elif arguments == "send" and 0 in closed:
        status, words = 2, b"standard input is not open"
    elif 1 in closed:
        status, words = 1, b"cannot write the output"
    else:
        status, words = (1, b"bad: No such file") if "bad" in arguments else (0, b"")
        assert output and ("bad" not in arguments or output.count(b"[3.5]") == 2)
    assert process.returncode == status and (words in messages or 2 in closed), messages
    assert daemon.status()["errors"] == 0


CONTROLS = "\x1b]0;a\x07\x9b2J\x7f\r\x0e\x85"


def assert_harmless(*outputs):
    for output in outputs:
        assert b"]0;a" in output and not re.search(r"[\0-\x09\x0b-\x1f\x7f-\x9f]", output.decode()), output


def test_control_characters_in_names_are_never_printed(start_daemon, tmp_path):
    daemon, name = start_daemon(), CONTROLS + '"\\'
    good, bad = tmp_path / name, tmp_path / f"{name}\udc9b"
    good.write_bytes(b"P5 2 1 255\n\x02\x05")
    bad.write_bytes(b'{"width":1,"height":1,"format":%b}\n' % json.dumps(name).encode())
    settings = ["--stream", name, "--region", f"{name}=0,0,1,1"]
    with running(FRAMESTAT, "watch", "--socket", daemon.path, "--count", "1") as watcher:
        while watcher.poll() is None:
            sent = framestat(daemon.path, "send", *settings, good, bad, status=1)
        assert_harmless(sent.stdout, sent.stderr, watcher.stdout.read())
    assert (printed(sent)[0]["file"], printed(sent)[0]["stream"]) == (str(good), name)

    assert_harmless(*(framestat(daemon.path, "status", *flags).stdout for flags in ([], ["--json"])))
    for status, arguments in [(2, [name]), (2, ["status", "*", name]), (2, ["send", f"--{name}"]),
                              (2, ["send", "--stats", name]), (2, ["bench", "--format", name]),
                              (1, ["bench", "--file", good / name]), (3, ["watch", "--socket", name]),
                              (1, ["status", "--output", good / name])]:
        assert_harmless(framestat(daemon.path, *arguments, status=status).stderr)


def send_until_printed(daemon, watcher):
    """Nothing says when a watcher has subscribed, so frames go out until it prints one."""
    os.set_blocking(watcher.stdout.fileno(), False)

    def try_once():
        daemon.exchange(random_frame(1), stream="other")
        daemon.exchange(random_frame(1), stream="cam 1")
        return watcher.stdout.read()
    return [parse_line(line) for line in wait_until(try_once).splitlines()]


def test_watch_prints_matching_lines_up_to_a_count(daemon):
    with running(FRAMESTAT, "watch", "--socket", daemon.path, "--count", "1", "cam *") as watcher:
        assert [line["stream"] for line in send_until_printed(daemon, watcher)] == ["cam 1"]
        assert watcher.wait(TIMEOUT) == 0


def test_watch_ends_with_the_daemon_unless_it_reconnects(start_daemon):
    first = start_daemon()
    command = [FRAMESTAT, "watch", "--socket", first.path, "cam*"]
    with running(*command) as plain, running(*command, "--reconnect") as patient:
        send_until_printed(first, plain)
        send_until_printed(first, patient)
        first.stop()
        assert plain.wait(TIMEOUT) == 3
        assert b"waiting to reconnect" in patient.stderr.readline()
        patient.stdout.read()
        assert send_until_printed(start_daemon(path=first.path), patient)[0]["stream"] == "cam 1"


@pytest.mark.parametrize("words, expected", [
    ("framestat s", "send snapshot status"), ("framestat send --thr", "--threshold"),
    ("framestat bench --stats mean,sh", "mean,sharpness"), ("framestat send --format Y10", "Y10 Y10P"),
    ("framestat f", "fetch forget formats"), ("framestat record --keep v", "variance"),
    ("framestat record --time", "--timeout"), ("framestat send --filter c", "correct"),
    ("framestat tune --li", "--lift"), ("framestat watch --types end,al", "end,alarm"),
    ("framestat send photo", ""), ("framestatd --back", "--backend"), ("framestatd --backend cu", "cuda"),
])
def test_completion(words, expected):
    script = ('. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
              '_framestat "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}"')
    path = f"{FRAMESTAT.parent}:{FRAMESTATD.parent}:{os.environ['PATH']}"
    done = run(["bash", "-c", script, ROOT / "client/completion.bash", *words.split()], text=True,
               env=os.environ | {"PATH": path})
    assert (done.stdout.strip(), done.stderr) == (expected, "")
