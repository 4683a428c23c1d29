"""Fails on an include that points upward: includes.py SOURCE_FOLDER"""

import re
import sys
from pathlib import Path

# A folder may use those that it names, and whatever they may use. The longest match counts.
MAY_USE = {
    "core/base": [],
    "core/io": ["core/base"],
    "core/trace": ["core/base"],
    "core/symbols": ["core/trace", "core/io"],
    # The preloaded library's header gives the layout of its log.
    "core/import": ["core/symbols", "core/tracer"],
    "core/formats": ["core/import"],
    "core/scheduler": ["core/trace"],
    "core/predict": ["core/trace"],
    "core/query": ["core/scheduler", "core/predict"],
    "core/analysis": ["core/query", "core/symbols"],
    "core/output": ["core/analysis", "core/formats"],
    "core/record": ["core/symbols", "core/tracer"],
    "core/tracer": [],
    "models": ["core/output", "core/record"],
    "views": ["models"],
    "app": ["views"],
}


def layer_of(path):
    layers = [layer for layer in MAY_USE if path.startswith(layer + "/")]
    assert layers, f"{path} is in no folder of the table"
    return max(layers, key=len)


def usable_by(layer):
    return {layer}.union(*map(usable_by, MAY_USE[layer]))


root = Path(sys.argv[1])
sources = [file for top in ("core", "models", "views", "app") for file in (root / top).rglob("*.[ch]*")]
assert len(sources) > 100, f"{root} is not the source folder"
faults = []
for source in sorted(sources):
    name = source.relative_to(root).as_posix()
    for header in re.findall(r'^#include ["<]((?:core|models|views|app|tests|\.\.)/[^">]+)', source.read_text(), re.MULTILINE):
        if header.startswith(("tests/", "../")) or layer_of(header) not in usable_by(layer_of(name)):
            faults.append(f"{name} may not include {header}")
sys.exit("\n".join(faults) or 0)
