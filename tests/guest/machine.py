"""Boots Debian's kernel under QEMU, with no network and no disk, and runs shell scripts in it as root."""

import re
import shutil
import subprocess
import tarfile
from pathlib import Path

INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
export PATH=/opt/bin:/usr/bin:/bin HOME=/root
mount -t proc none /proc
mount -t sysfs none /sys
mount -t devtmpfs none /dev
mount -t tracefs none /sys/kernel/tracing
mount -t cgroup2 none /sys/fs/cgroup
echo +cpu > /sys/fs/cgroup/cgroup.subtree_control
for script in /scripts/*; do
    mkdir -m 777 /results/${script##*/}
    (cd /results/${script##*/} && sh -e $script > log 2>&1; echo $? > status)
done
stty -F /dev/ttyS1 raw
tar czf /dev/ttyS1 -C /results .
poweroff -f
"""


def debian_kernel(folder: Path) -> Path:
    """It is unpacked rather than installed, so the machine's own boot is left alone."""
    if not list(folder.glob("boot/vmlinuz-*")):
        folder.mkdir(parents=True, exist_ok=True)
        depends = subprocess.check_output(["apt-cache", "depends", "linux-image-cloud-amd64"], text=True)
        subprocess.run(["apt-get", "download", "-qq", re.findall(r"Depends: (\S+)", depends)[0]], cwd=folder, check=True)
        package = next(folder.glob("*.deb"))
        with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", package], stdout=subprocess.PIPE) as files:
            subprocess.run(["tar", "x", "-C", folder, "./boot"], stdin=files.stdout, check=True)
        package.unlink()
    return next(folder.glob("boot/vmlinuz-*"))


def add_program(root: Path, program: Path, place: str) -> None:
    """Copies it to `place`, and its libraries to the paths that they have here."""
    libraries = re.findall(r"(/\S+) \(0x", subprocess.run(["ldd", program], capture_output=True, text=True).stdout)
    for source, name in [(program, place), *zip(libraries, libraries)]:
        copy = root / name.lstrip("/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        if not copy.exists():
            shutil.copy(source, copy)


def run_in_guest(programs: dict[str, Path], scripts: dict[str, str], kernel: Path, scratch: Path) -> Path:
    """Returns a folder with one for each script: the files that it left, its `log` and its `status`."""
    root = scratch / "root"
    for name in ("proc", "sys", "dev", "tmp", "root", "etc", "results", "scripts"):
        (root / name).mkdir(parents=True)
    (root / "tmp").chmod(0o1777)
    (root / "etc/passwd").write_text("root:x:0:0::/root:/bin/sh\nuser:x:1000:1000::/tmp:/bin/sh\n")
    for place, program in {"/bin/busybox": Path(shutil.which("busybox") or "busybox"), **programs}.items():
        add_program(root, program, place)
    for name, script in scripts.items():
        (root / "scripts" / name).write_text(script)
    (root / "init").write_text(INIT)
    (root / "init").chmod(0o755)
    subprocess.run("find . | cpio --quiet -o -H newc -R 0:0 > ../initrd", shell=True, cwd=root, check=True)

    subprocess.run(["qemu-system-x86_64", "-nodefaults", "-nic", "none", "-display", "none", "-no-reboot",
                    "-accel", "tcg", "-smp", "2", "-m", "2G", "-kernel", kernel, "-initrd", "initrd",
                    "-append", "console=ttyS0 quiet panic=-1 mitigations=off",
                    "-serial", "file:console", "-serial", "file:results.tar.gz"], cwd=scratch, check=True, timeout=1800)
    if (scratch / "results.tar.gz").stat().st_size == 0:
        raise RuntimeError("The guest left no results:\n" + (scratch / "console").read_text(errors="replace"))
    with tarfile.open(scratch / "results.tar.gz") as results:
        results.extractall(scratch / "results")
    return scratch / "results"
