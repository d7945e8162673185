"""Small studies, each with an edit that a sweep should notice, or should not.

The edit turns `@` from 1 into 2. No result depends on it, so only the sweep's own
knowledge of the model can show it.
"""

from textwrap import dedent, indent

IMPORTS = """
import functools, importlib, logging, os, shutil, sqlite3, subprocess, tempfile
import enum, threading
from dataclasses import dataclass
from pathlib import Path
import numpy as np, pandas as pd
"""
SCRIPT = "#!/bin/sh\n"


def study(solve, before="", **files):
    """A script with one function, and files whose names have `_` for `.`."""
    body = indent(dedent(solve), "    ")
    script = f"{IMPORTS}{dedent(before)}\ndef model(x, kind):\n{body}\n"
    named = {n.replace("__", "/").replace("_", "."): t for n, t in files.items()}
    return named | {"study.py": script + "    return {'y': x}\n"}


SEEN = {
    "constant": study("(lambda: @)()"),
    "global": study("T['a']", "T = {'a': np.array([@.0]), 'b': {'p', 'q'}}"),
    "frame": study("T.a", "T = pd.read_csv('a.csv')", a_csv="a,b\n@,steel"),
    "closure": study("f()", "f = (lambda k: lambda: k)(@)"),
    "partial": study("f()", "f = functools.partial(lambda a, b=0: a, @)"),
    "default": study("f()", "def f(a=@): pass"),
    "keyword": study("dict(a@=0)"),
    "argument's name": study("f(0)", "def f(a@): return 0"),
    "enum": study("E.A", "class E(enum.Enum): A = @"),
    "property": study(
        "Part(3).area",
        """
        @dataclass(slots=True)
        class Part:
            size: float
            @property
            def area(self): return self.make() * self.size
            @staticmethod
            def make(): return @
        """,
    ),
    "dispatch": study(
        "f(x)",
        "f = functools.singledispatch(lambda x: 0)\nf.register(float, lambda x: @)",
    ),
    "lock": study("with LOCK: a = @", "LOCK = threading.Lock()"),
    "helper": study("helper.f()", "import helper", helper_py="def f(): return @"),
    "late import": study("from parts import late", parts__late_py="A = @"),
    "computed import": study("importlib.import_module(f'm{kind}')", ma_py="A = @"),
    "installed": study(
        "bought.f()",
        "import bought",
        **{"site-packages__bought_py": "__version__ = '1'\ndef f(): return @"},
    ),
    "computed path": study("Path(f'{kind}.txt').read_text()", a_txt="@"),
    "found path": study("[p.read_text() for p in Path('m').iterdir()]", m__a_txt="@"),
    "new file": study("[p.read_text() for p in Path('m').iterdir()]", **{"m__@": ""}),
    "optional file": study("Path('2.txt').exists()", **{"@_txt": ""}),
    "copied": study("shutil.copy2(kind + '.inp', 'job')", a_inp="@"),
    "database": study("sqlite3.connect(kind + '.db').close()", a_db="@"),
    "warm cache": study(
        "read(kind)",
        "read = functools.cache(lambda k: Path(k + '.txt').read_text())\nread('a')",
        a_txt="@",
    ),
    "variable": study("os.environ.get('YOUNG')"),
    "program": study("subprocess.run(['fem'])", bin__fem=SCRIPT + ": @"),
    "wrapped program": study(
        "os.system('./go.sh > log')", go_sh=SCRIPT + "fem", bin__fem=SCRIPT + ": @"
    ),
    "program's variable": study("os.system('./go.sh')", go_sh=SCRIPT + ": $YOUNG"),
    "path from a variable": study(
        "os.system('cat $STUDY/m/a.inp > /dev/null')", m__a_inp="@"
    ),
    "kept file": study(
        """
        if not (kept := Path(kind + '.msh')).exists(): kept.write_text('1')
        kept.read_text()
        """,
        "if @ == 2: Path('a.msh').write_text('2'); os.utime('a.msh', (0, 0))",
    ),
    "script's import": study(
        "subprocess.run(['true', 'run.py'])",
        run_py="import os, first as f",
        first_py="from m import a, b",
        m__b_py="from .c import E",
        m__c_py="E = @",
    ),
    "import from the script's folder": study(
        "subprocess.run(['true', 's/run.py'])",
        s__run_py="import m.a",
        s__m__a_py="from m.b import E",
        s__m__b_py="E = @",
    ),
    "script's package": study(
        "subprocess.run(['true', 'run.py'])",
        run_py="import m.a",
        m__a_py="",
    )
    | {"m/__init__.py": "E = @"},
    "module as a script": study(
        "subprocess.run(['true', '-m', 'm.run'])", m__run_py="E = @"
    ),
    "import from the package above": study(
        "subprocess.run(['true', 'run.py'])",
        run_py="import m.x.a",
        m__x__a_py="from ..mat import E",
        m__mat_py="E = @",
    ),
    "import in mid-line": study(
        "subprocess.run(['true', 'run.py'])",
        run_py="try: import os, \\\n  mat",
        mat_py="E = @",
    ),
    "import from an added folder": study(
        "subprocess.run(['true', 'run.py'])",
        run_py="sys.path.append('lib')\nimport mat",
        lib__mat_py="E = @",
    ),
    "script that changes folder": study(
        "subprocess.run(['true', 'go.sh'])",
        go_sh="cd s\npython run.py",
        s__run_py="E = @",
    ),
    "script beside a script": study(
        "subprocess.run(['true', 's/go.sh'])",
        s__go_sh='python "$(dirname "$0")/run.py"',
        s__run_py="E = @",
    ),
    "path from a script's variable": study(
        "subprocess.run(['true', 's/go.sh'])",
        s__go_sh="HERE=`dirname $0`\nfem $HERE/../m/a.inp",
        m__a_inp="@",
    ),
    "path from a Python variable": study(
        "subprocess.run(['true', 'run.py'])",
        run_py="open(f'{HERE}/m/a.inp')",
        m__a_inp="@",
    ),
    "path in two steps": study(
        "subprocess.run(['true', 's/run.py'])",
        s__run_py="DATA = Path(__file__).parents[1] / 'm'\nopen(DATA / 'a.inp')",
        m__a_inp="@",
    ),
    "computed path with a space": study(
        "subprocess.run(['true', 'go.sh'])", go_sh='fem "$HERE/a b"', **{"a b": "@"}
    ),
    "include under the search path": study(
        "subprocess.run(['true', 'shared/m/run.py'])",
        shared__m__run_py="open('a.inp')",
        shared__m__a_inp="*INCLUDE, INPUT=b.inp",
        shared__m__b_inp="@",
    )
    | {"shared/m/__init__.py": ""},
    "package beside a script on the search path": study(
        "subprocess.run(['true', 'shared/run.py'])",
        shared__run_py="import m.a",
        shared__m__a_py="open('k.txt')",
        k_txt="@",
    )
    | {"shared/m/__init__.py": ""},
    "package in an added folder on the search path": study(
        "subprocess.run(['true', 'run.py'])",
        run_py="sys.path.append('shared')\nimport m.a",
        shared__m__a_py="open('k.txt')",
        k_txt="@",
    )
    | {"shared/m/__init__.py": ""},
    "added folder with an installed package": study(
        "subprocess.run(['true', 'run.py'])",
        run_py="sys.path.append('lib')\nimport mat",
        lib__mat_py="E = @",
    )
    | {"lib/big-1.0.dist-info/RECORD": ""},
    "path in pieces": study(
        "subprocess.run(['true', 'run.py'])",
        run_py="open(HERE / 'm' / 'a.inp')",
        m__a_inp="@",
    ),
    "added folder in pieces": study(
        "subprocess.run(['true', 's/run.py'], cwd='s')",
        s__s__run_py="sys.path.append(join(HERE, '..', '..', 'x', 'lib'))\nimport mat",
        x__lib__mat_py="E = @",
    ),
    "added folder further up": study(
        "subprocess.run(['true', 'run.py'], cwd='s')",
        s__run_py="sys.path.append(str(FILE.parent.parent / 'lib'))\nimport mat",
        lib__mat_py="E = @",
    ),
    "search path in a script": study(
        "subprocess.run(['true', 'go.sh'])",
        go_sh="export PYTHONPATH=other:lib:$PYTHONPATH\npython run.py",
        run_py="import mat",
        lib__mat_py="E = @",
    ),
    "search path for a program": study(
        "subprocess.run(['true', 'run.py'], env={'PYTHONPATH': 'other:lib'})",
        run_py="import mat",
        lib__mat_py="E = @",
    ),
    "search path in bytes": study(
        "subprocess.run(['true', 'run.py'], env={b'PYTHONPATH': b'lib'})",
        run_py="import mat",
        lib__mat_py="E = @",
    ),
    "path from two variables": study(
        "subprocess.run(['true', 'go.sh'])", go_sh="fem $ROOT/$SUB/a.inp", a_inp="@"
    ),
    "deck written between launches": study(
        """
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(['true', 'j'], cwd=folder)
            os.symlink(os.path.abspath(kind + '.inp'), folder + '/j.inp')
            subprocess.run(['true', 'j'], cwd=folder)
        """,
        a_inp="@",
    ),
    "inherited search path": study(
        "os.system('true run.py')", run_py="import mat", shared__mat_py="E = @"
    ),
    "temperature": study("os.environ['TEMP']"),
    "argument": study("subprocess.run(['true', f'-i={kind} b'])", **{"a b": "@"}),
    "job's name": study("subprocess.run(['true', kind])", a_inp="@"),
    "nested include": study(
        """
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, 'j.inp').write_text(f'*INCLUDE,INPUT={os.getcwd()}/m/a.inp')
            subprocess.run(['true'], cwd=folder)
        """,
        m__a_inp='1, 0.5, 2e3\n*include, input="b c.inp"',
        **{"m__b c_inp": "@"},
    ),
}
HARMLESS = {
    "comment": study("pass  # @"),
    "docstring": study("'''Version @.'''"),
    "other function": study("pass", "def plot(): return @"),
    "other helper": study("f()", "from helper import f", helper_py="def f(): 0\nB = @"),
    "other file": study("Path('a.txt').read_text()", a_txt="0", b_txt="@"),
    "namesake in another folder": study(
        "subprocess.run(['true', 'run.py'])", run_py="open('m/a.txt')", a_txt="@"
    ),
    "log": study("with open('log', 'a') as f: f.write(str(x))"),
    "logger": study("LOG.debug(x)", "LOG = logging.getLogger('mine')"),
    "fixed names": study(
        """
        Path('job.inp').write_text(str(x))
        subprocess.run('sleep 0.01; cat job.inp >> job.dat', shell=True)
        Path('job.dat').read_text()
        """
    ),
    "kept mesh": study(
        """
        if not (mesh := Path(f'{x}.msh')).exists(): mesh.write_text('0')
        mesh.read_text()
        """
    ),
    "deleted mesh": study(
        """
        if not (mesh := Path(f'{x}.msh')).exists(): mesh.write_text('0')
        mesh.read_text()
        """,
        "if @ == 2: [mesh.unlink() for mesh in Path().glob('*.msh')]",
    ),
    "log of some rows": study(
        """
        if x > 0.5:
            with open('notes', 'a') as f: f.write(str(x))
        """
    ),
    "notebook named as the job": study("subprocess.run(['true', kind])", a_ipynb="@"),
    "program's log": study("os.system(f'[ {x:.0f} = 1 ] && echo {x} >> notes')"),
    "progress file": study(
        "if x > 0.5: Path('new').write_text(str(x)); os.replace('new', 'progress')"
    ),
    "working folder": study(
        "Path(WORK).mkdir(); Path(WORK).rmdir()", "WORK = tempfile.mktemp()"
    ),
    "terminal": study("os.system(': $OLDPWD'); os.environ.get('OMP_NUM_THREADS')"),
    "own table": study("OUT.name", "OUT = Path('t.csv')"),
}
