"""framestat watch --mqtt, on a real broker."""

import json
import os
import re
import shlex
import signal
import socket
from pathlib import Path
from urllib.parse import quote, unquote

import pytest

from brokers import Broker, next_line
from commands import framestat, running
from harness import FRAMESTAT, ROOT, SANITIZER_REPORT, need_program, run, wait_until

DARK, LIT = b"P5 1 1 255\n\x00", b"P5 1 1 255\n\x80"
CHECKS = [{"name": "low", "figure": "mean", "min": 10, "for": 0},
          {"name": "high", "figure": "mean", "max": 200, "for": 0}]
ONLINE, OFFLINE = ("site/availability", "online"), ("site/availability", "offline")
SECRET = "s3cr:t/@ %+#"


def camera(daemon, name, frame=LIT):
    client = daemon.connect()
    client.set(stream=name, stats=["mean"], checks=CHECKS)
    client.ask(frame)
    return client


def state(stream, *alarms):
    """A stream's topic and its message."""
    payload = {"stream": stream, "alarms": alarms, "alarm_names": ["low", "high"]}
    return f"site/streams/{stream}/alarms", json.dumps(payload, separators=(",", ":"))


def until(messages, last):
    """The messages before that one."""
    return list(iter(messages.__next__, last))


@pytest.fixture
def broker(closing, tmp_path):
    return closing(Broker(tmp_path))


@pytest.fixture
def bridge(closing):
    """Starts the command, and checks at the end what it has said."""
    started = []

    def start(daemon, url, *words, **variables):
        url = f"mqtt://127.0.0.1:{url.port}/site" if isinstance(url, Broker) else url
        started.append(closing(running(FRAMESTAT, "watch", "--socket", daemon.path, "--mqtt", url, *words,
                                       env=os.environ | variables)))
        return started[-1]
    yield start
    for process in started:
        process.kill()
        log = process.stderr.read().decode()
        assert "s3cr" not in log and not SANITIZER_REPORT.search(log), log


def test_every_change_is_published_once_and_the_last_is_retained(start_daemon, broker, bridge):
    daemon = start_daemon()
    door = camera(daemon, "cam-door", DARK)
    camera(daemon, "other", DARK)
    daemon.exchange(LIT, stream="cam-without-alarms")
    _, messages = broker.subscribe()
    process = bridge(daemon, broker, "cam*")
    assert until(messages, ONLINE) == [OFFLINE, state("cam-door", "low")]

    door.send((LIT + LIT + DARK) * 50)
    door.replies(150)
    assert [next(messages) for _ in range(100)] == [state("cam-door"), state("cam-door", "low")] * 50
    camera(daemon, "cam-new")
    assert next(messages) == state("cam-new")
    door.set(checks=[])
    assert until(messages, ("site/streams/cam-door/alarms", "")) in ([], [state("cam-door")])
    assert broker.subscribe()[0] == dict([ONLINE, state("cam-new")])

    process.kill()
    assert until(messages, OFFLINE) == [("mark", "x"), ("mark", "")]
    assert broker.subscribe()[0] == dict([OFFLINE, state("cam-new")])


@pytest.mark.parametrize("away", ["broker", "bridge"])
def test_what_changed_during_an_absence_is_put_right(start_daemon, broker, bridge, away):
    daemon = start_daemon()
    cameras = {name: camera(daemon, name, DARK) for name in ("cleared", "retired", "still")}
    cameras["raised"] = camera(daemon, "raised")
    others = {"site/other": "1", "site-2/streams/door/alarms": "2"}
    for topic, payload in others.items():
        broker.retain(topic, payload)
    _, messages = broker.subscribe()
    process = bridge(daemon, broker)
    until(messages, ONLINE)

    broker.stop() if away == "broker" else process.kill()
    cameras["cleared"].ask(LIT)
    cameras["raised"].ask(DARK)
    cameras["retired"].finish()
    daemon.connect().command("forget", stream="retired")
    if away == "broker":
        process.send_signal(signal.SIGSTOP)
        broker.start()
    retained, messages = broker.subscribe()
    assert state("retired", "low") in retained.items()
    process.send_signal(signal.SIGCONT) if away == "broker" else bridge(daemon, broker)
    until(messages, ONLINE)
    assert broker.subscribe()[0] == others | dict([ONLINE, state("cleared"), state("raised", "low"),
                                                   state("still", "low")])


def test_availability_follows_the_daemon(start_daemon, broker, bridge):
    first = start_daemon()
    camera(first, "door", DARK)
    _, messages = broker.subscribe()
    bridge(first, broker)
    until(messages, ONLINE)
    first.kill()
    assert next(messages) == OFFLINE
    camera(start_daemon(path=first.path), "yard", DARK)
    until(messages, state("yard", "low"))
    wait_until(lambda: broker.subscribe()[0] == dict([ONLINE, state("yard", "low")]))


def test_a_stalled_broker_gets_the_latest_state_and_no_endless_queue(start_daemon, broker, bridge):
    daemon, changes = start_daemon(), 6000
    door = camera(daemon, "door")
    _, messages = broker.subscribe()
    process = bridge(daemon, broker)
    until(messages, ONLINE)
    broker.process.send_signal(signal.SIGSTOP)
    door.send((DARK + LIT) * (changes // 2) + b"P5 1 1 255\n\xff")
    door.replies(changes + 1)
    while "faster than the broker" not in next_line(process.stderr):
        pass
    broker.process.send_signal(signal.SIGCONT)
    assert len(until(messages, state("door", "high"))) < changes


def test_any_names_stay_distinct_topics(start_daemon, broker, bridge):
    daemon = start_daemon()
    levels = {"a/b": "a%2Fb", "a%2Fb": "a%252Fb", "+": "%2B", "#": "%23", "$SYS": "$SYS", "tür 1": "tür 1",
              "\x1b\n\x7f\x9b": "%1B%0A%7F%C2%9B", "\ufdd0\uffff\U0001fffe": "%EF%B7%90%EF%BF%BF%F0%9F%BF%BE",
              "/" * 256: "%2F" * 256}
    for name in levels:
        camera(daemon, name, DARK)
    _, messages = broker.subscribe()
    bridge(daemon, f"mqtt://127.0.0.1:{broker.port}")
    prefix = f"framestat/{socket.gethostname()}"
    published = until(messages, (f"{prefix}/availability", "online"))[1:]
    assert {json.loads(payload)["stream"]: topic for topic, payload in published} == {
        name: f"{prefix}/streams/{level}/alarms" for name, level in levels.items()}
    assert [unquote(level) for level in levels.values()] == list(levels)


@pytest.fixture
def guarded(closing, tmp_path):
    run([need_program("mosquitto_passwd"), "-c", "-b", tmp_path / "users", "a@b", SECRET], check=True)
    return closing(Broker(tmp_path, f"password_file {tmp_path}/users"))


@pytest.mark.parametrize("login, variable", ids=["escaped", "as typed", "variable"], argvalues=[
    (f"a%40b:{quote(SECRET, safe='')}", "wrong"), (f"a@b:{SECRET}", ""), ("a@b", SECRET)])
def test_a_password_logs_in_and_is_never_shown(daemon, guarded, bridge, login, variable):
    _, messages = guarded.subscribe()
    process = bridge(daemon, f"mqtt://{login}@127.0.0.1:{guarded.port}/site/", "none",
                     FRAMESTAT_MQTT_PASSWORD=variable)
    assert until(messages, ONLINE) == [OFFLINE]
    assert b"s3cr" not in Path(f"/proc/{process.pid}/cmdline").read_bytes()


def test_the_units_command_is_told_of_a_wrong_password(daemon, guarded):
    unit = (ROOT / "monitoring/framestat-mqtt.service.in").read_text()
    line = re.search("ExecStart=@command@ (.*)", unit)[1]
    done = run(["sh", "-c", f"{shlex.quote(str(FRAMESTAT))} {line}"], env=os.environ | {
        "MQTT_URL": f"mqtt://a@b@127.0.0.1:{guarded.port}", "FRAMESTAT_MQTT_PASSWORD": "s3cr",
        "OPTIONS": f"--socket {daemon.path}"})
    assert done.returncode == 2 and b"refuses the login" in done.stderr and b"s3cr" not in done.stderr


def test_tls_checks_both_ends(daemon, closing, tmp_path, bridge):
    for name in "localhost", "client":
        run([need_program("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
             "-nodes", "-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem"],
            cwd=tmp_path, check=True)
    broker = closing(Broker(tmp_path, "allow_anonymous true", "require_certificate true",
                            f"cafile {tmp_path}/client.pem", f"certfile {tmp_path}/localhost.pem",
                            f"keyfile {tmp_path}/localhost.key"))
    url, authority = f"mqtts://localhost:{broker.port}/site", tmp_path / "localhost.pem"
    misnamed = url.replace("localhost", "127.0.0.1")
    identity = ["--cert", tmp_path / "client.pem", "--key", tmp_path / "client.key"]
    _, messages = broker.subscribe()
    for words, reason in [([url, *identity], "certificate verify failed"),
                          ([misnamed, "--cafile", authority, *identity], "host name"),
                          ([url, "--cafile", authority], "waiting to reconnect")]:
        assert reason in next_line(bridge(daemon, *words).stderr)
    for words, variables in (["--cafile", authority], {}), ([], {"SSL_CERT_FILE": str(authority)}):
        process = bridge(daemon, url, "none", *identity, *words, **variables)
        assert until(messages, ONLINE) == [OFFLINE]
        process.kill()
        assert next(messages) == OFFLINE


@pytest.mark.parametrize("words, cause", [
    ("127.0.0.1", "mqtt://"), ("http://u:s3cr@127.0.0.1", "mqtt://"), ("mqtt://u:s3cr@", "HOST"),
    ("mqtt://u:s3cr", "HOST"), ("mqtt://127.0.0.1:65536", "port"), ("mqtt://:s3cr@BROKER", "needs a user"),
    ("mqtt://u:s3cr@BROKER/a/#", "prefix"), ("mqtt://BROKER/%07", "prefix"),
    ("mqtt://BROKER --every 1", "takes no"), ("mqtt://BROKER --cafile x", "mqtts://"),
    ("mqtts://BROKER --key x", "together"), ("mqtts://BROKER --cafile /no/file", "cannot read")])
def test_bad_options_are_named(daemon, words, cause):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        words = words.replace("BROKER", f"127.0.0.1:{unused.getsockname()[1]}").split()
        said = framestat(daemon.path, "watch", "--mqtt", *words, status=2).stderr.decode()
    assert cause in said and "s3cr" not in said


def test_the_covered_camera_of_the_docs(start_daemon, broker, closing):
    need_program("ffmpeg")
    section = (ROOT / "docs/monitoring.md").read_text().split("## A covered camera")[1].split("\n## ")[0]
    publisher, subscriber, sender, output = re.findall(r"^```\w*\n(.*?)^```", section, re.M | re.S)
    variables = os.environ | {"FRAMESTAT_SOCKET": str(start_daemon().path),
                              "BROKER": f"127.0.0.1:{broker.port}",
                              "PATH": f"{FRAMESTAT.parent}:{os.environ['PATH']}"}
    _, messages = broker.subscribe()
    closing(running("sh", "-c", f"exec {publisher}", env=variables))
    until(messages, ONLINE)
    shell = closing(running("sh", "-c", subscriber, env=variables, start_new_session=True))
    try:
        done = run(["sh", "-c", sender], env=variables)
        assert done.returncode == 0, done.stderr
        assert [next_line(shell.stdout) for _ in output.splitlines()] == output.splitlines(True)
    finally:
        os.killpg(shell.pid, signal.SIGKILL)
