// Run by runtime.py, in its scratch folder. Adds to the two zips the bytecode of every
// module that a check imports, which each reader's browser would otherwise compile on
// each visit. Only this very Python can write that bytecode.
import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

const { loadPyodide } = await import(pathToFileURL("package/pyodide.mjs"));
const python = await loadPyodide({ indexURL: resolve("package") });
const zips = {
  "/tmp/stdlib.zip": "package/python_stdlib.zip",
  "/tmp/packages.zip": "site/packages.zip",
};
for (const [inside, outside] of Object.entries(zips)) {
  python.FS.writeFile(inside, readFileSync(outside));
}
python.runPython(`
import py_compile, sys
from importlib.util import cache_from_source
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

ZipFile("/tmp/packages.zip").extractall("/tmp/packages")
sys.path.append("/tmp/packages")
import ctypes, fractions, numpy.random, pdb, pkgutil, pytest, secrets, socket
pytest.main(["--capture=no", "-pno:faulthandler", "--collect-only"])

# Python looks beside the source in a zip, and in __pycache__ in a folder.
for path, place in ("/tmp/stdlib.zip", "{}c".format), ("/tmp/packages.zip", cache_from_source):
    with ZipFile(path, "a", ZIP_DEFLATED) as archive:
        for name in archive.namelist():
            module = name.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
            if name.endswith(".py") and module in sys.modules:
                Path("/tmp/source.py").write_bytes(archive.read(name))
                unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
                compiled = py_compile.compile(
                    "/tmp/source.py", dfile=name, doraise=True, invalidation_mode=unchecked
                )
                archive.write(compiled, place(name))
`);
for (const [inside, outside] of Object.entries(zips)) {
  writeFileSync(outside, python.FS.readFile(inside));
}
