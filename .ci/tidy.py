#!/usr/bin/env python3
"""Run clang-tidy on every source under the given folders (default: all), from the project's root.

It checks the units that the build compiles, one for each folder. A unit that passed is skipped until it changes.
"""
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path.cwd()
BUILD = ROOT / "build"
PASSED = BUILD / "tidy"
OWN_FILES = f"^{ROOT}/(app|core|models|views|tests)/"


@dataclass
class Unit:
    file: Path
    flags: list[str]


def portable_flags(command: str) -> list[str]:
    """The definitions, include folders and language of a compile command, without its precompiled header."""
    words = shlex.split(command)
    flags = [word for word in words if word.startswith(("-D", "-I", "-std=", "-fPIC"))]
    return flags + [f"-isystem{folder}" for flag, folder in zip(words, words[1:]) if flag == "-isystem"]


def sources_of(file: Path) -> list[Path]:
    """The project's sources that a compiled file stands for: none for those that Qt's tools generate."""
    if file.parent == BUILD / "units":
        return [ROOT / path for path in re.findall(r'"(.*)"', file.read_text())]
    return [] if file.is_relative_to(BUILD) else [file]


def find_units(wanted: list[Path]) -> list[Unit]:
    units: dict[Path, Unit] = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        file = Path(os.path.normpath(entry["file"]))
        if any(source.is_relative_to(folder) for source in sources_of(file) for folder in wanted):
            units.setdefault(file, Unit(file, portable_flags(entry["command"])))
    return sorted(units.values(), key=lambda unit: -len(sources_of(unit.file)))


def passes(unit: Unit) -> bool:
    file = unit.file
    expanded = subprocess.run(["gcc", "-E", "-C", "-P", *unit.flags, file], capture_output=True, check=False).stdout
    digest = hashlib.sha256(expanded.replace(bytes(ROOT), b"") + (ROOT / ".clang-tidy").read_bytes()).hexdigest()
    stamp = PASSED / digest
    if stamp.exists():
        return True
    run = subprocess.run(["clang-tidy-16", "--quiet", f"--config-file={ROOT}/.clang-tidy",
                          f"--header-filter={OWN_FILES}", file, "--", *unit.flags],
                         capture_output=True, text=True, check=False)
    if run.returncode == 0:
        stamp.touch()
    else:
        print(run.stdout + run.stderr, flush=True)
    return run.returncode == 0


def main() -> int:
    PASSED.mkdir(exist_ok=True)
    units = find_units([Path(folder).resolve() for folder in sys.argv[1:]] or [ROOT])
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        clean = sum(pool.map(passes, units))
    print(f"clang-tidy: {clean} of {len(units)} units are clean")
    return 0 if units and clean == len(units) else 1


if __name__ == "__main__":
    sys.exit(main())
