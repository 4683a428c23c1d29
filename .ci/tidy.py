#!/usr/bin/env python3
"""Run clang-tidy on every source under the given folders (default: all), from the project's root.

Nearly all of clang-tidy's time goes into library headers, so a folder's C++ files are checked as one unit. Names
with internal linkage must therefore be distinct within a folder. A unit that passed is skipped until it changes.
"""
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path.cwd()
BUILD = ROOT / "build"
UNITS = BUILD / "tidy"
OWN_FILES = f"^{ROOT}/(app|core|models|views|tests)/"


@dataclass
class Unit:
    name: str
    flags: list[str]
    sources: list[Path] = field(default_factory=list)


def portable_flags(command: str) -> list[str]:
    """The definitions, include folders and language of a compile command, without its precompiled header."""
    words = shlex.split(command)
    flags = [word for word in words if word.startswith(("-D", "-I", "-std=", "-fPIC"))]
    return flags + [f"-isystem{folder}" for flag, folder in zip(words, words[1:]) if flag == "-isystem"]


def find_units(wanted: list[Path]) -> list[Unit]:
    units: dict[str, Unit] = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source = Path(os.path.normpath(entry["file"]))
        if source.is_relative_to(BUILD) or not any(source.is_relative_to(folder) for folder in wanted):
            continue
        stands_alone = source.suffix == ".c" or "\nint main(" in source.read_text()
        group = source.with_suffix("") if stands_alone else source.parent
        name = "-".join(group.relative_to(ROOT).parts) + source.suffix
        unit = units.setdefault(name, Unit(name, portable_flags(entry["command"])))
        if source not in unit.sources:
            unit.sources.append(source)
    return sorted(units.values(), key=lambda unit: -len(unit.sources))


def passes(unit: Unit) -> bool:
    file = UNITS / unit.name
    file.write_text("".join(f'#include "{source}"\n' for source in sorted(unit.sources)))
    expanded = subprocess.run(["gcc", "-E", "-C", "-P", *unit.flags, file], capture_output=True, check=False).stdout
    digest = hashlib.sha256(expanded + (ROOT / ".clang-tidy").read_bytes()).hexdigest()
    stamp = UNITS / f"{unit.name}.passed"
    if stamp.exists() and stamp.read_text() == digest:
        return True
    run = subprocess.run(["clang-tidy-16", "--quiet", f"--config-file={ROOT}/.clang-tidy",
                          f"--header-filter={OWN_FILES}", file, "--", *unit.flags],
                         capture_output=True, text=True, check=False)
    if run.returncode == 0:
        stamp.write_text(digest)
    else:
        print(run.stdout + run.stderr, flush=True)
    return run.returncode == 0


def main() -> int:
    UNITS.mkdir(exist_ok=True)
    units = find_units([Path(folder).resolve() for folder in sys.argv[1:]] or [ROOT])
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        clean = sum(pool.map(passes, units))
    print(f"clang-tidy: {clean} of {len(units)} units are clean")
    return 0 if units and clean == len(units) else 1


if __name__ == "__main__":
    sys.exit(main())
