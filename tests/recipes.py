"""Runs each recipe in the manual's SQL page on a small trace, and checks its first row: recipes.py CORELANE PAGE"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path


def switch(micros, old, state, new):
    return (f"  t{old}-{old} [000] d..2. 0.{micros:06}: sched_switch: prev_comm=t{old} prev_pid={old} prev_prio=120 "
            f"prev_state={state} ==> next_comm=t{new} next_pid={new} next_prio=120\n")


def marker(micros, text):
    return f"  t7-7 [000] ...1. 0.{micros:06}: tracing_mark_write: {text}\n"


def event(phase, name, start, tid=1, **more):
    return {"ph": phase, "name": name, "ts": start, "pid": 1, "tid": tid, "cat": "c", **more}


INPUTS = {
    "kernel": "# tracer: nop\n" + switch(100, 0, "R", 7) + marker(200, "B|7|step") + switch(300, 7, "R", 8)
    + switch(600, 8, "S", 7) + marker(700, "E|7") + switch(1000, 7, "S", 0),
    "slices": json.dumps([
        event("X", "compile", 0, dur=100), event("X", "parse", 10, dur=30, args={"file": "a.h"}),
        event("X", "parse", 50, dur=10, args={"file": "b.c"}), event("X", "link", 200, tid=2, dur=5),
        event("s", "post", 5, id=1), event("f", "post", 201, tid=2, id=1, bp="e"),
        *(event("C", "queue", time, args={"size": size}) for time, size in [(0, 4), (30, 8), (40, 0)])]),
    "stacks": "main;work 7\nmain 1\n",
}

FIRST_ROWS = {
    "Where each thread's time went": ("kernel", {"tid": 7, "state": "running", "ns": 600_000}),
    "The longest waits for a core, and who had the cores": ("kernel", {"tid": 7, "duration": 300_000, "running": "8"}),
    "The threads on the critical path": ("kernel", {"tid": 7, "ns": 900_000}),
    "How long a slice usually takes, and at worst": ("slices", {"name": "compile", "median": 100_000}),
    "The slices that an argument picks": ("slices", {"duration": 30_000, "file": "a.h"}),
    "What a slice's time went into": ("slices", {"name": "parse", "ns": 40_000}),
    "How much of each slice was spent off the core": ("kernel", {"name": "step", "off_ns": 300_000}),
    "How long posted work waited": ("slices", {"poster": "compile", "task": "link", "delay": 200_000}),
    "A counter's average over time": ("slices", {"average": 5}),
    "The hottest functions of each thread": ("stacks", {"function": "work", "value": 7}),
}

program, page = sys.argv[1:]
recipes = dict(re.findall(r"### (.+)\n\n```sql\n([^`]+)```", Path(page).read_text(encoding="utf-8")))
assert recipes.keys() == FIRST_ROWS.keys(), recipes.keys() ^ FIRST_ROWS.keys()
with tempfile.TemporaryDirectory() as folder:
    for title, statement in recipes.items():
        name, expected = FIRST_ROWS[title]
        Path(folder, name).write_text(INPUTS[name], encoding="utf-8")
        output = subprocess.check_output([program, "query", statement, Path(folder, name), "--no-cache", "--format=json"])
        first = json.loads(output)["rows"][0]
        assert expected.items() <= first.items(), f"{title}: {first}"
