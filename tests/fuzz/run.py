#!/usr/bin/env python3
"""Run the fuzzer that `./dev fuzz` has built: run.py [TARGET...] [SECONDS], or run.py --totals.

Each target gets SECONDS of CPU time, in turns. Its corpus and the record of its turns stay in build-fuzz.
"""
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build-fuzz"
FUZZER = BUILD / "bin/corelane_fuzz"
SEEDS = BUILD / "seeds"
TURNS = BUILD / "turns.jsonl"
TURN_SECONDS = 60
# Every run writes files, so they are kept in memory. A small quarantine makes the readers' large buffers cheap.
ENVIRONMENT = {"TMPDIR": "/dev/shm", "ASAN_OPTIONS": "quarantine_size_mb=32", "UBSAN_OPTIONS": "print_stacktrace=1",
               "ASAN_SYMBOLIZER_PATH": "/usr/bin/llvm-symbolizer-16"}
# Weighing inputs by entropy, naming new functions and searching for leaks after single inputs can each cost more than
# the target. Leaks are still reported when a turn ends.
OPTIONS = ["-timeout=60", "-rss_limit_mb=2048", "-print_final_stats=1", "-entropic=0", "-print_funcs=0",
           "-detect_leaks=0"]


def start_turn(target: str, seconds: int) -> subprocess.Popen:
    corpus, faults = BUILD / "corpus" / target, BUILD / "faults" / target
    for folder in corpus, faults:
        folder.mkdir(parents=True, exist_ok=True)
    with open(BUILD / f"{target}.log", "w") as log:
        return subprocess.Popen([FUZZER, f"--target={target}", f"-max_total_time={seconds}", *OPTIONS,
                                 f"-artifact_prefix={faults}/", corpus, SEEDS / target],
                                stdout=log, stderr=log, env=ENVIRONMENT | dict(os.environ))


def finish_turn(target: str, fuzzer: subprocess.Popen) -> dict:
    _, status, usage = os.wait4(fuzzer.pid, 0)
    log = (BUILD / f"{target}.log").read_text(errors="replace")
    executions = re.findall(r"number_of_executed_units: (\d+)", log) or [0]
    inputs = re.findall(r"Test unit written to (.*)", log) or ["no input was saved"]
    turn = {"target": target, "cpu_seconds": usage.ru_utime + usage.ru_stime, "executions": int(executions[-1]),
            "fault": inputs[-1] if status != 0 else None}
    with TURNS.open("a") as turns:
        print(json.dumps(turn), file=turns)
    return turn


def survives(target: str, seconds: int) -> bool:
    left = seconds
    while left >= 1:
        turn = finish_turn(target, start_turn(target, min(TURN_SECONDS, int(left))))
        if turn["fault"]:
            print(f"{target}: FAULT: {turn['fault']}; see {BUILD / target}.log", flush=True)
            return False
        left -= turn["cpu_seconds"]
    print(f"{target}: no fault", flush=True)
    return True


def past_turns() -> list[dict]:
    return [json.loads(line) for line in TURNS.read_text().splitlines()] if TURNS.exists() else []


def print_totals() -> None:
    turns = past_turns()
    print(f"{'target':18}{'CPU seconds':>12}{'executions':>12}{'turns':>7}{'with a fault':>14}")
    for target in sorted({turn["target"] for turn in turns}):
        own = [turn for turn in turns if turn["target"] == target]
        print(f"{target:18}{sum(turn['cpu_seconds'] for turn in own):12.0f}"
              f"{sum(turn['executions'] for turn in own):12}{len(own):7}{sum(bool(turn['fault']) for turn in own):14}")


def main(arguments: list[str]) -> int:
    if arguments == ["--totals"]:
        print_totals()
        return 0
    seconds = int(arguments.pop()) if arguments and arguments[-1].isdigit() else 300
    subprocess.run([FUZZER, f"--seeds={SEEDS}"], check=True)
    known = sorted(folder.name for folder in SEEDS.iterdir())
    if unknown := [name for name in arguments if name not in known]:
        print(f"There is no target {unknown[0]}. The targets are: {', '.join(known)}", file=sys.stderr)
        return 2
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda target: survives(target, seconds), arguments or known))
    print_totals()
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
