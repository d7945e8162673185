"""Python for a browser, with NumPy and pytest: fetched by name, and kept in a cache."""

import shutil
import subprocess
import sys
import tarfile
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

PYODIDE = "pyodide@314.0.8"
#: That version's Python, and the platform that its wheels are built for.
_TARGET = ("--python-version=3.14", "--platform=pyemscripten_2026_0_wasm32")
WHEELS = (
    "numpy==2.6.0",
    "pytest==9.2.0",
    "iniconfig==2.3.1",
    "packaging==26.4",
    "pluggy==1.7.0",
    "pygments==2.21.1",
)
#: What a site needs of the package. Many servers do not know `.mjs` for a script.
_KEPT = {
    "package.json": "package.json",  # It names the licence and the sources.
    "pyodide-lock.json": "pyodide-lock.json",
    "pyodide.asm.mjs": "pyodide.asm.js",
    "pyodide.asm.wasm": "pyodide.asm.wasm",
    "pyodide.mjs": "pyodide.js",
    "python_stdlib.zip": "python_stdlib.zip",
}
_PRECOMPILE = Path(__file__).with_name("precompile.mjs")


class Unavailable(Exception):
    """The runtime cannot be had on this computer just now."""


def obtain(cache: Path) -> Path:
    """The folder of the runtime, whose name changes whenever its contents would."""
    recipe = Path(__file__).read_bytes() + _PRECOMPILE.read_bytes()
    folder = cache / f"python-{sha256(recipe).hexdigest()[:12]}"
    if not folder.exists():
        shutil.rmtree(cache, ignore_errors=True)
        cache.mkdir(parents=True)
        with TemporaryDirectory(dir=cache) as scratch:
            _assemble(Path(scratch).resolve()).rename(folder)
    return folder


def download(folder: Path) -> None:
    """Put Pyodide's archive and the wheels into `folder`."""
    # Without a network, both would otherwise keep trying for minutes.
    patience = "--prefer-offline", "--fetch-retries=0", "--fetch-timeout=60000"
    _call(folder, "npm", "pack", PYODIDE, *patience)
    command = ("download", "--no-deps", "--only-binary=:all:", "--retries=1")
    _call(folder, sys.executable, "-m", "pip", *command, *_TARGET, *WHEELS)


def _assemble(scratch: Path) -> Path:
    download(scratch)
    package, site = scratch / "package", scratch / "site"
    package.mkdir()
    with tarfile.open(next(scratch.glob("*.tgz"))) as archive:
        for name in _KEPT:
            content = archive.extractfile(f"package/{name}")
            assert content
            (package / name).write_bytes(content.read())
    site.mkdir()
    _merge(sorted(scratch.glob("*.whl")), site / "packages.zip")
    _call(scratch, "node", str(_PRECOMPILE))
    for name, renamed in _KEPT.items():
        (package / name).rename(site / renamed)
    return site


def _merge(wheels: list[Path], merged: Path) -> None:
    """Leave out the packages' own tests and annotations, which are most of NumPy."""
    with ZipFile(merged, "w", ZIP_DEFLATED) as out:
        for path in wheels:
            with ZipFile(path) as wheel:
                for name in wheel.namelist():
                    if "/tests/" not in name and not name.endswith(".pyi"):
                        out.writestr(name, wheel.read(name))


def _call(folder: Path, program: str, *arguments: str) -> None:
    if not (path := shutil.which(program)):
        raise Unavailable(f"{program} is not installed")
    done = subprocess.run(
        [path, *arguments],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        command = " ".join([Path(program).name, *arguments[:3]])
        raise Unavailable(f"`{command}` failed:\n{done.stderr.strip()[-800:]}")
