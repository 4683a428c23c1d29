#!/usr/bin/env python3
"""Record sample/thumbnails.data again. Run it as an ordinary user on an idle machine: record-sample.py PREFIX

PREFIX is where Corelane is built or installed. The recording must open on any machine without a warning, so its
stacks come from frame pointers, its own two binaries lie beside it, and the system's libraries are no files in it.
"""
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SAMPLE = Path(__file__).resolve().parent / "sample"
PERF_WITHOUT_COMPRESSION = """#!/bin/sh
for word; do shift; case $word in -z | --compression-level*) ;; *) set -- "$@" "$word" ;; esac; done
exec perf "$@"
"""


def in_brackets(path: re.Match[bytes]) -> bytes:
    return (b"[" + path[1] + b"]").ljust(len(path[0]), b"\0")


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="sample-") as scratch:
        folder = Path(scratch)
        for part in ("bin", "lib"):
            shutil.copytree(Path(sys.argv[1]) / part, folder / part)
        shutil.copy(SAMPLE / "thumbnails.c", folder)
        (folder / "perf").write_text(PERF_WITHOUT_COMPRESSION)
        (folder / "perf").chmod(0o755)
        # GCC gives no frame to a function that needs no stack, unless the stack protector does.
        subprocess.run(["cc", "-O2", "-g", "-fno-omit-frame-pointer", "-fstack-protector-all", "-pthread",
                        f"-fdebug-prefix-map={folder}=.", "thumbnails.c", "-o", "thumbnails"], cwd=folder, check=True)
        subprocess.run(["bin/corelane", "record", "--perf", "./perf", "--call-graph", "fp", "-o", "run.data", "--",
                        "./thumbnails"], cwd=folder, check=True)
        recording = re.sub(rb"/usr/lib/[\w-]+/((?:libc|ld-linux)[\w.-]*)", in_brackets, (folder / "run.data").read_bytes())
        (SAMPLE / "thumbnails.data").write_bytes(recording)
        shutil.copy(folder / "thumbnails", SAMPLE)
        shutil.copy(folder / "lib/corelane/libcorelane_waits.so", SAMPLE)


if __name__ == "__main__":
    main()
