"""Records on a real kernel, and holds the results against other tools: run.py BUILD_FOLDER [SCENARIO...]

A scenario is a function whose docstring is a shell script. That runs in the guest, and the function then checks here
the files that it left. The guest has busybox, perf, trace-cmd, corelane, each C program in this folder, and a `user`.
"""

import json
import math
import re
import shutil
import subprocess
import sys
import traceback
from collections import Counter
from pathlib import Path

from machine import debian_kernel, run_in_guest

BUILD = Path(sys.argv[1]).resolve()
SCENARIOS = {}


def scenario(check):
    SCENARIOS[check.__name__] = check
    return check


def output_of(*words):
    return subprocess.check_output(words, text=True, stderr=subprocess.DEVNULL)


def corelane(*words):
    return json.loads(output_of(BUILD / "bin/corelane", *words, "--no-cache", "--format=json"))


def relay_threads(recording):
    threads = {row["tid"]: row for row in corelane("table", "threads", recording)["rows"] if row["name"] in ("ping", "pong")}
    assert len(threads) == 2, threads
    return threads


def reported_by_trace_cmd(file, until=math.inf):
    """Each thread's runs, CPU time, and time from a wake-up or preemption to its next run, in nanoseconds."""
    runs, cpu, runnable, running_since, runnable_since = Counter(), Counter(), Counter(), {}, {}
    for seconds, event, text in re.findall(r" (\d+\.\d{9}): (\w+): +(.*)", output_of("trace-cmd", "report", "-t", "-R", file)):
        time, fields = int(seconds.replace(".", "")), dict(re.findall(r"(\w+)=(\S+)", text))
        if time > until:
            break
        if event in ("sched_wakeup", "sched_wakeup_new") and int(fields["pid"]) not in running_since:
            runnable_since.setdefault(int(fields["pid"]), time)
        elif event == "sched_switch":
            old, new = int(fields["prev_pid"]), int(fields["next_pid"])
            cpu[old] += time - running_since.pop(old, time)
            if int(fields["prev_state"], 0) & 0xFF == 0:
                runnable_since[old] = time
            runnable[new] += time - runnable_since.pop(new, time)
            running_since[new] = time
            runs[new] += 1
    return runs, cpu, runnable


@scenario
def perf_sched(folder):
    """perf sched record -o sched.data -- relay 100"""
    summary = output_of("perf", "sched", "timehist", "-s", "-f", "-i", folder / "sched.data")
    for tid, thread in relay_threads(folder / "sched.data").items():
        runs, milliseconds = re.search(rf"\[{tid}(?:/\d+)?\] +-?\d+ +(\d+) +([\d.]+)", summary).groups()
        # perf charges a thread's last run to nobody, as the thread has lost its tid by then.
        assert abs(thread["runs"] - int(runs)) <= 1, (thread, runs)
        assert abs(thread["cpu_ns"] / 1e6 / float(milliseconds) - 1) < 0.05, (thread, milliseconds)


@scenario
def trace_cmd(folder):
    """trace-cmd start -C mono -b 8000 -e sched_switch -e sched_waking -e sched_wakeup -e sched_wakeup_new
    corelane record -o run.data -- relay 100
    trace-cmd stop
    trace-cmd extract -o trace.dat
    trace-cmd reset"""
    runs, cpu, runnable = reported_by_trace_cmd(folder / "trace.dat")
    for tid, thread in relay_threads(folder / "trace.dat").items():
        assert (thread["runs"], thread["cpu_ns"], thread["runnable_ns"]) == (runs[tid], cpu[tid], runnable[tid]), thread
    # The same run, as perf saw it. Its records lie a little inside each switch, which is slow under emulation.
    recorded = relay_threads(folder / "run.data")
    for tid, thread in recorded.items():
        # perf stops following a thread a little before its last switch.
        end = corelane("query", f"SELECT max(end) AS end FROM runs WHERE tid = {tid}", folder / "run.data")["rows"][0]["end"]
        runs = reported_by_trace_cmd(folder / "trace.dat", end)[0]
        assert thread["runs"] == runs[tid] and 0.8 < thread["cpu_ns"] / cpu[tid] < 1.1, (thread, runs[tid], cpu[tid])
    wakes = re.findall(r"-(\d+) +\[\d+\].* (\d+\.\d{9}): sched_waking: .* pid=(\d+)", output_of("trace-cmd", "report", "-t", folder / "trace.dat"))
    path = [row for row in corelane("table", "critical-path", folder / "run.data")["rows"] if row["tid"] in recorded]
    hops = [(earlier["tid"], later) for earlier, later in zip(path, path[1:]) if earlier["tid"] != later["tid"]]
    assert len(hops) > 10, path
    for waker, woken in hops:
        times = [float(time) * 1e9 for source, time, target in wakes if (int(source), int(target)) == (waker, woken["tid"])]
        assert min(abs(time - woken["start"]) for time in times) < 2e6, f"nobody woke {woken}"


@scenario
def cgroup(folder):
    """mkdir -p /sys/fs/cgroup/job/inner
    echo 50000 100000 > /sys/fs/cgroup/job/cpu.max
    enter='echo $$ > /sys/fs/cgroup/job/inner/cgroup.procs; exec "$@"'
    sh -c "$enter" sh relay 1000000 & busy=$!
    sh -c "$enter" sh sleep 1000 & idle=$!
    sleep 1001 & outside=$!
    sleep 1
    corelane record -o job.data --cgroup /sys/fs/cgroup/job --duration 2s
    kill $busy $idle $outside"""
    threads = corelane("table", "threads", folder / "job.data")["rows"]
    assert sorted(row["name"] for row in threads) == ["ping", "pong", "relay", "sleep"], threads
    assert corelane("summary", folder / "job.data")["available_cores"] == 1
    states = corelane("query", "SELECT name, state, sum(duration) AS ns FROM state JOIN threads USING (tid) GROUP BY 1, 2",
                      folder / "job.data")["rows"]
    assert [row["state"] for row in states if row["name"] == "sleep" and row["ns"] >= 2e9] == ["blocked"], states
    assert 0.7e9 < sum(row["cpu_ns"] for row in threads) < 1.4e9, "half a core for two seconds"


@scenario
def quota(folder):
    """mkdir /sys/fs/cgroup/limited
    echo 100000 100000 > /sys/fs/cgroup/limited/cpu.max
    sh -c 'echo $$ > /sys/fs/cgroup/limited/cgroup.procs; exec corelane record -o run.data --duration 3s -- busy'"""
    findings = corelane("table", "findings", folder / "run.data")["rows"]
    assert findings[0]["kind"] == "throttled" and findings[0]["share"] > 0.3, findings


@scenario
def ordinary_user(folder):
    """su user -c 'corelane record -o refused.data -- relay 5' 2> refusal && exit 1
    echo 2 > /proc/sys/kernel/perf_event_paranoid
    su user -c 'corelane record -o run.data -- relay 20'"""
    assert "sudo sysctl kernel.perf_event_paranoid=2" in (folder / "refusal").read_text()
    assert all(thread["runs"] >= 15 for thread in relay_threads(folder / "run.data").values())
    assert corelane("summary", folder / "run.data")["counts"]["logged_calls"] >= 40


def main():
    chosen = {name: SCENARIOS[name] for name in sys.argv[2:] or SCENARIOS}
    scratch = BUILD / "guest/run"
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    programs = {f"/usr/bin/{name}": Path(shutil.which(name)) for name in ("perf", "trace-cmd")}
    for part in [BUILD / "bin/corelane", *(BUILD / "lib/corelane").iterdir()]:
        if "drawing" not in part.name:
            programs[f"/opt/{part.relative_to(BUILD)}"] = part
    for source in Path(__file__).parent.glob("*.c"):
        programs[f"/usr/bin/{source.stem}"] = scratch / source.stem
        subprocess.run(["cc", "-O2", "-g", "-pthread", source, "-o", scratch / source.stem], check=True)
    results = run_in_guest(programs, {name: check.__doc__ for name, check in chosen.items()},
                           debian_kernel(BUILD / "guest/kernel"), scratch)
    failures = 0
    for name, check in chosen.items():
        try:
            assert (results / name / "status").read_text() == "0\n", (results / name / "log").read_text()
            check(results / name)
            print(f"passed: {name}")
        except (AssertionError, AttributeError, subprocess.CalledProcessError):
            print(f"FAILED: {name}, whose files are in {results / name}\n{traceback.format_exc()}")
            failures += 1
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
