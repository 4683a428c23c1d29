#!/usr/bin/env python3
"""Hold Corelane's predictions, and what its logging costs, against real runs of real programs.

usage: realruns.py CORELANE [FOLDER]

FOLDER holds C and C++ programs of one file each, in which FASTER=FUNCTION=2 in the environment really halves the
time of a function that is marked NAMED. It needs two idle cores, and exits with 1 if a target is missed.
"""
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

RUNS = 5
CPUS = sorted(os.sched_getaffinity(0))[:2]


@dataclass
class Program:
    name: str
    words: list[str]
    # How far a prediction may be off.
    tolerance: float
    functions: list[str] = field(default_factory=list)


def on_cores(count: int, words: list[str]) -> list[str]:
    return ["taskset", "-c", ",".join(map(str, CPUS[:count])), *words]


def real_seconds(words: list[str], variables: dict[str, str]) -> float:
    start = time.perf_counter()
    subprocess.run(words, env={**os.environ, **variables}, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def record(corelane: str, cores: int, program: Program, *options: str) -> str:
    file = f"{program.name}-{cores}.data"
    subprocess.run(on_cores(cores, [corelane, "record", "-o", file, *options, "--", *program.words]),
                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return file


def rows(corelane: str, *words: str) -> list[dict[str, Any]]:
    run = subprocess.run([corelane, "table", *words, "--no-cache", "--format", "json"], capture_output=True, check=True)
    return json.loads(run.stdout)["rows"]


def recorded_seconds(corelane: str, file: str) -> float:
    runs = rows(corelane, "runs", file)
    return (max(run["end"] for run in runs) - min(run["start"] for run in runs)) / 1e9


def measure(corelane: str, program: Program) -> tuple[list[float], float]:
    """The errors of its predictions, and what logging costs. Recordings and real runs alternate, so that a machine
    whose speed drifts treats them alike."""
    cases = [("1 core to 2", 1, 2, ""), ("2 cores to 1", 2, 1, "")]
    cases += [(f"{function} twice as fast", 2, 2, f"{function}=2") for function in program.functions]
    pairs: dict[str, list[tuple[float, float]]] = {what: [] for what, *_ in cases}
    costs = []
    for _ in range(RUNS):
        plain = recorded_seconds(corelane, record(corelane, 2, program, "--no-waits"))
        files = {cores: record(corelane, cores, program) for cores in (2, 1)}
        costs.append(recorded_seconds(corelane, files[2]) / plain - 1)
        for what, recorded, cores, faster in cases:
            options = ["--faster", faster] if faster else []
            predicted = rows(corelane, "sweep", files[recorded], "--cores", str(cores), *options)[0]["span_ns"] / 1e9
            real = real_seconds(on_cores(cores, program.words), {"FASTER": faster} if faster else {})
            pairs[what].append((predicted, real))
    errors = []
    for what, measured in pairs.items():
        predicted, real = (statistics.median(side) for side in zip(*measured))
        errors.append(predicted / real - 1)
        verdict = "" if abs(errors[-1]) <= program.tolerance else "  MISSED"
        print(f"  {program.name + ', ' + what:<44}{predicted:7.3f} s, really {real:6.3f} s {errors[-1]:+7.1%}{verdict}",
              flush=True)
    return errors, statistics.median(costs)


def planted_programs(folder: Path) -> list[Program]:
    programs = []
    for source in sorted([*folder.glob("*.c"), *folder.glob("*.cpp")]):
        compiler = ["cc", "-D_GNU_SOURCE", "-fopenmp"] if source.suffix == ".c" else ["c++", "-std=c++20"]
        subprocess.run([*compiler, "-O2", "-g", "-fno-optimize-sibling-calls", "-pthread", source, "-o", source.stem],
                       check=True)
        bodies = re.findall(r"^NAMED [^(]*?(\w+)\((.*?)(?=^NAMED|^static|^int |\Z)", source.read_text(), re.M | re.S)
        functions = [name for name, body in bodies if "WORK(" in body or "factor_of(" in body]
        programs.append(Program(source.stem, [f"./{source.stem}"], 0.10, functions))
    return programs


def everyday_programs() -> list[Program]:
    headers = sorted(Path("/usr/include").rglob("*.h"))
    text = b"".join(header.read_bytes() for header in headers[:3000] if header.is_file())
    Path("text").write_bytes((text * (1 + (12 << 20) // len(text)))[:12 << 20])
    jobs = {"a": "map", "b": "string", "c": "vector", "d": "sstream", "e": "deque", "f": "set"}
    for name, header in jobs.items():
        Path(f"{name}.cpp").write_text(f"#include <{header}>\n")
    Path("Makefile").write_text(f"all: {' '.join(name + '.o' for name in jobs)}\n")
    commands = {
        "xz": ["xz", "-T2", "-2", "--block-size=1MiB", "-c", "text"],
        "zstd": ["zstd", "-T2", "-13", "-B1MiB", "-c", "text"],
        "make": ["make", "-j2", "-B", "-s"],
        "pipeline": ["sh", "-c", "cat text text | gzip -4 | gzip -d | bzip2 -1 | sha256sum"],
    }
    return [Program(name, words, 0.15) for name, words in commands.items()]


def main() -> int:
    corelane = str(Path(sys.argv[1]).resolve())
    folder = Path(sys.argv[2]).resolve() if len(sys.argv) > 2 else None
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["PERF_BUILDID_DIR"] = f"{scratch}/binaries"
        planted = planted_programs(folder) if folder else []
        programs = planted + everyday_programs()
        print(f"real-runs: predictions against real runs, each the median of {RUNS}")
        errors: dict[str, list[float]] = {}
        costs: dict[str, float] = {}
        for program in programs:
            errors[program.name], costs[program.name] = measure(corelane, program)
        met = all(abs(error) <= program.tolerance for program in programs for error in errors[program.name])
        if planted:
            median = statistics.median(abs(error) for program in planted for error in errors[program.name])
            met &= median <= 0.03
            print(f"  median error of the programs in {folder}: {median:.1%} (target 3%)")
        for program in programs:
            cost = costs[program.name]
            met &= cost < 0.05
            print(f"  {program.name + ', logging waits / --no-waits':<44}{cost:+7.1%}{'' if cost < 0.05 else '  MISSED'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
