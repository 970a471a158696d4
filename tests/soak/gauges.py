"""Samples the daemon's memory and descriptors during a soak, and judges whether they stay flat."""

import statistics
import subprocess
import time
from collections import defaultdict
from pathlib import Path

RESIDENT, DESCRIPTORS = "resident MiB", "descriptors"
OWN_CARD, WHOLE_CARD = "card MiB", "whole card MiB"
CARD_SECONDS = 2  # between runs of nvidia-smi
PERIODS = 5  # of a run that is shorter than so many minutes

# How far a later period's median may pass the second's: a share of that, or an amount, whichever is more.
# Periods under a minute see only some of the clients' mixtures, so their medians scatter more.
ALLOWED = {RESIDENT: (0.02, 8), OWN_CARD: (0.01, 8), WHOLE_CARD: (0.01, 8), DESCRIPTORS: (0.1, 8)}
ALLOWED_IN_SHORT_PERIODS = (0.25, 64)


def nvidia_smi(query):
    """Rows of whole numbers. Those with other text, such as [N/A], are left out."""
    try:
        text = subprocess.run(["nvidia-smi", query, "--format=csv,noheader,nounits"], capture_output=True,
                              text=True, timeout=10).stdout
    except (OSError, subprocess.TimeoutExpired):
        return []
    rows = [line.replace(",", " ").split() for line in text.splitlines()]
    return [list(map(int, row)) for row in rows if row and all(map(str.isdigit, row))]


def card_memory(pid):
    """In a container, nvidia-smi may list no processes, or list them under the host's numbers."""
    if own := [row[-1] for row in nvidia_smi("--query-compute-apps=pid,used_memory") if row[0] == pid]:
        return {OWN_CARD: sum(own)}
    cards = nvidia_smi("--query-gpu=memory.used")
    return {WHOLE_CARD: sum(row[0] for row in cards)} if cards else {}


def host_memory(pid):
    names = {"VmRSS": RESIDENT, **{part: f"  {part}" for part in ("RssAnon", "RssShmem", "RssFile")}}
    fields = (line.partition(":") for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return {names[key]: int(value.split()[0]) / 1024 for key, _, value in fields if key in names}


class Gauges:
    def __init__(self, daemon, observer, seconds):
        self.daemon, self.observer = daemon, observer
        self.periods = max(PERIODS, int(seconds // 60))
        self.start, self.period_seconds = time.monotonic(), seconds / self.periods
        self.samples = defaultdict(lambda: [[] for _ in range(self.periods)])
        self.period, self.card_due, self.on_gpu = 0, self.start, False

    def sample(self):
        status, now = self.observer.command("status"), time.monotonic()
        figures = {**host_memory(self.daemon.pid), "memory_bytes, MiB": status["memory_bytes"] / (1 << 20),
                   DESCRIPTORS: self.daemon.descriptors()}
        self.on_gpu = status["backend"] == "cuda"
        if self.on_gpu and now >= self.card_due:
            figures |= card_memory(self.daemon.pid)
            self.card_due = now + min(CARD_SECONDS, self.period_seconds / 4)
        period = min(int((now - self.start) / self.period_seconds), self.periods - 1)
        if period > self.period:
            self.print_period()
            self.period = period
        for name, value in figures.items():
            self.samples[name][period].append(value)

    def print_period(self):
        """As the run goes, so that one that is cut short still shows something."""
        medians = [f"{name.strip()} {statistics.median(periods[self.period]):.0f}"
                   for name, periods in self.samples.items() if periods[self.period]]
        print(f"{f'until {(self.period + 1) * self.period_seconds:.0f} s':<20}{'; '.join(medians)}")

    def report(self):
        """False if something grew."""
        print(f"{'':<20}medians of each {self.period_seconds:.0f} s")
        flat = [self.report_one(name, periods) for name, periods in self.samples.items()]
        if WHOLE_CARD in self.samples:
            print("nvidia-smi did not list the daemon, so \"whole card\" counts every process on every card.")
        elif self.on_gpu and OWN_CARD not in self.samples:
            print("The card's memory is not judged: nvidia-smi is missing or gave no figure.")
        return all(flat)

    def report_one(self, name, periods):
        medians = [statistics.median(period) for period in periods if period]
        line = " ".join(f"{median:5.0f}" for median in medians) + f", peak {max(sum(periods, [])):.0f}"
        flat = True
        if name in ALLOWED and len(medians) > 2:
            share, amount = ALLOWED[name] if self.period_seconds >= 60 else ALLOWED_IN_SHORT_PERIODS
            rise, allowed = max(medians[2:]) - medians[1], max(share * medians[1], amount)
            flat = rise <= allowed
            line += f": {'flat' if flat else 'GROWING'} after the first ({rise:+.0f}, {allowed:.0f} allowed)"
        print(f"{name:<20}{line}")
        return flat
