#!/usr/bin/env python3
"""usage: manpage.py CORELANE OUT.gz

Writes the manual page from the program's own --help, so that the two cannot differ.
"""

import gzip
import re
import subprocess
import sys

CLOSING = r""".SH EXIT STATUS
.TP
0
Done, with or without warnings.
.TP
1
The input could not be read, or the output could not be written.
.TP
2
Wrong usage.
.TP
3
A \fB\-\-fail\-if\fR condition was met.
.SH FILES
.TP
.I ~/.cache/corelane
The index cache, which may be deleted at any time.
.TP
.I PREFIX/share/doc/corelane
The manual.
.TP
.I PREFIX/share/corelane
A sample trace, and a Slurm script for indexing large traces.
.SH SEE ALSO
.BR perf\-record (1),
.BR trace\-cmd (1)"""


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout


def roff(text):
    text = text.replace("\\", r"\e").replace("-", r"\-")
    text = re.sub(r"`([^`]*)`", r"\\fB\1\\fR", text)
    return r"\&" + re.sub(r"[^\x00-\x7f]", lambda match: rf"\[u{ord(match[0]):04X}]", text)


def parse_help(text):
    """Returns the summary, the usage, and then headings and paragraphs with the (term, meaning) rows under each."""
    summary, rest = text.split("Usage: ", 1)
    usage, *lines = rest.splitlines()
    blocks = []
    continues = False
    for line in lines:
        if line.startswith(" " * 8) and blocks and blocks[-1][1]:
            term, meaning = blocks[-1][1].pop()
            blocks[-1][1].append((term, f"{meaning} {line.strip()}".strip()))
        elif line.startswith(" ") and line.strip() and blocks:
            term, *meaning = re.split(r" {2,}", line.strip(), maxsplit=1)
            blocks[-1][1].append((term.removesuffix(" REQUIRED"), "".join(meaning)))
        elif line.strip() and continues:
            blocks[-1] = (f"{blocks[-1][0]} {line}", [])
        elif line.strip():
            blocks.append((line, []))
        continues = bool(line.strip()) and not line.startswith(" ")
    return summary.strip(), usage, blocks


def block_lines(title, rows):
    yield from [".PP", roff(title)]
    for term, meaning in rows:
        yield from [".TP", rf"\fB{roff(term)}\fR", roff(meaning)]


def page_lines(program):
    summary, usage, blocks = parse_help(output_of(program, "--help"))
    names = [name for title, rows in blocks if title == "Subcommands:" for name, _ in rows]
    commands = {name: parse_help(output_of(program, name, "--help")) for name in names}
    every_block = [block for _, _, own in commands.values() for block in own] + blocks
    is_shared = lambda block: every_block.count(block) > 1 and block[0] not in ("Options:", "Positionals:")

    def own_lines(own):
        for title, rows in own:
            rows = [row for row in rows if row[0] != "-h,--help"]
            if not is_shared((title, rows)) and title != "Subcommands:" and (rows or not title.endswith(":")):
                yield from block_lines(title, rows)
        if shared := [block[0].rstrip(":") for block in own if is_shared(block)]:
            yield from [".PP", roff(f"From SHARED OPTIONS: {'; '.join(shared)}.")]

    yield f'.TH CORELANE 1 "" "{output_of(program, "--version").strip()}" "User Commands"'
    yield from [".SH NAME", r"corelane \- show what ran on each core, and why the cores were not busy"]
    yield from [".SH SYNOPSIS", ".nf", roff(usage), *(roff(command[1]) for command in commands.values()), ".fi"]
    yield from [".SH DESCRIPTION", roff(" ".join(summary.split())), *own_lines(blocks), ".SH COMMANDS"]
    for purpose, command_usage, own in commands.values():
        yield from [f".SS {roff(command_usage)}", roff(" ".join(purpose.split()) + "."), *own_lines(own)]
    yield ".SH SHARED OPTIONS"
    for index, block in enumerate(every_block):
        if is_shared(block) and every_block.index(block) == index:
            yield f".SS {roff(block[0].rstrip(':'))}"
            yield from list(block_lines(*block))[2:]
    yield CLOSING


if __name__ == "__main__":
    page = "\n".join(page_lines(sys.argv[1])) + "\n"
    with open(sys.argv[2], "wb") as out:
        out.write(gzip.compress(page.encode("ascii"), mtime=0))
