"""How many small, mechanical changes to the exercises' solutions lose marks.

Every mutant counts as changing a result unless `EQUIVALENT` says why it cannot, so the
checks' own inputs have no say in which mutants count.
"""

import ast
from contextlib import closing
from copy import deepcopy
from dataclasses import dataclass
from functools import partial

from nnmech.grading.checking.proxy import as_files
from nnmech.grading.checking.scoring import with_scorer
from nnmech.grading.exercise import find_exercises
from nnmech.grading.sandbox.launching import Launcher
from nnmech.grading.sandbox.limits import Isolation, Limits
from tests.benchmarks.measure import report

SEED = 0
#: For one call, which ends a mutant's endless loop.
SECONDS = 0.5

#: Why a mutant returns what the solution does, on all inputs that the statement allows.
EQUIVALENT = {
    "train_with_patience: if epoch - best_epoch >= patience:": (
        "the difference grows by one at a time, so it is equal first"
    ),
    "converged_value: if first * second < 0 or abs(second) >= abs(first):": (
        "if the first change is zero, the other condition holds"
    ),
    "converged_value: if first / second <= 0 or abs(second) >= abs(first):": (
        "a quotient has the sign of the product, and the second change is not zero"
    ),
    "screening_mistakes: passed, sound = "
    "(probabilities[:, 0] > threshold, labels <= 0)": "no label is negative",
    "train_activation: network = nn.Network([4, 32, 32, 1], activation)": (
        "the seed is 0 by default"
    ),
    "needed_inputs: kept = names": "the list is never changed in place",
    **dict.fromkeys(
        [
            "sweep_height: beams = "
            "[(load, length, width, height) for height in heights]",
            "count_parameters: inputs, neurons = "
            "(np.array(layer_sizes[:-1]), layer_sizes[1:])",
            "smallest_adequate: return min(np.array(widths)[adequate], default=None)",
            "screening_mistakes: return "
            "(np.sum(passed & ~sound), int(np.sum(sound & ~passed)))",
            "screening_mistakes: return "
            "(int(np.sum(passed & ~sound)), np.sum(sound & ~passed))",
        ],
        "the same numbers in another type",
    ),
}

COMPARISONS = {
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq, ast.GtE, ast.LtE],
    ast.NotEq: [ast.Eq, ast.Gt, ast.Lt],
}
ARITHMETIC = {
    ast.Add: [ast.Sub, ast.Mult],
    ast.Sub: [ast.Add, ast.Div],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
}
BOOLEAN = {
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
}
RIVALS = {
    "min": ["max"],
    "max": ["min", "mean"],
    "argmin": ["argmax"],
    "argmax": ["argmin"],
    "sum": ["mean"],
    "mean": ["sum", "median"],
    "var": ["std"],
    "prod": ["sum"],
    "all": ["any"],
    "ceil": ["floor", "round"],
    "round": ["int"],
    "log": ["log10"],
    "exp": ["exp2"],
    "tanh": ["arctan"],
}


def changed(node, **fields):
    return type(node)(**dict(ast.iter_fields(node)) | fields)


def shifted(node):
    return [ast.BinOp(node, op(), ast.Constant(1)) for op in (ast.Add, ast.Sub)]


def comparisons(node):
    if isinstance(node, ast.Compare):
        for op in COMPARISONS.get(type(node.ops[0]), []):
            yield changed(node, ops=[op(), *node.ops[1:]])


def constants(node):
    match node:
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value)):
            yield from map(ast.Constant, (value + 1, value - 1))
        case ast.Constant(float(value)):
            yield from map(ast.Constant, (value * 2, value / 2))


def bounds(node):
    """Shift an index or an end of a slice or range, or leave an end open."""
    match node:
        case ast.Slice():
            for end, inward in ("lower", 1), ("upper", -1):
                other = None if getattr(node, end) else ast.Constant(inward)
                yield changed(node, **{end: other})
        case ast.Subscript(slice=ast.Name() | ast.Call() | ast.BinOp() as index):
            yield from (changed(node, slice=other) for other in shifted(index))
        case ast.Call(ast.Name("len")):
            yield from shifted(node)
        case ast.Call(ast.Name("range"), [*start, stop]):
            yield from (changed(node, args=[*start, end]) for end in shifted(stop))
        case ast.For(iter=items):
            listed = ast.Call(ast.Name("list"), [items], [])
            for part in ast.Slice(ast.Constant(1)), ast.Slice(None, ast.Constant(-1)):
                yield changed(node, iter=ast.Subscript(listed, part))


def arithmetic(node):
    match node:
        case ast.BinOp(op=op) | ast.AugAssign(op=op):
            yield from (changed(node, op=new()) for new in ARITHMETIC.get(type(op), []))
        case ast.UnaryOp(ast.USub(), operand):
            yield operand


def boolean(node):
    match node:
        case ast.BoolOp(op, parts):
            yield from (changed(node, op=new()) for new in BOOLEAN[type(op)])
            yield from parts
        case ast.BinOp(left, op, right) if type(op) in BOOLEAN:
            yield from (changed(node, op=new()) for new in BOOLEAN[type(op)])
            yield from (left, right)
        case ast.UnaryOp(ast.Not() | ast.Invert(), operand):
            yield operand
        case ast.If(test) | ast.IfExp(test) | ast.While(test):
            yield changed(node, test=ast.UnaryOp(ast.Not(), test))


def calls(node):
    """Call a rival, leave a call or an option out, or swap two arguments."""
    if not isinstance(node, ast.Call):
        return
    field = "id" if isinstance(node.func, ast.Name) else "attr"
    for rival in RIVALS.get(getattr(node.func, field), []):
        yield changed(node, func=changed(node.func, **{field: rival}))
    match node:
        case ast.Call(ast.Attribute(owner), []):
            yield owner
        case ast.Call(args=[only]) if not isinstance(only, ast.Starred):
            yield only
        case ast.Call(args=[first, second, *others]):
            yield changed(node, args=[second, first, *others])
    for option in node.keywords:
        yield changed(node, keywords=[k for k in node.keywords if k is not option])


FAMILIES = [comparisons, constants, bounds, arithmetic, boolean, calls]


@dataclass(frozen=True)
class Mutant:
    family: str
    name: str  #: The function, and the first line that differs.
    code: str


def mutants(exercise):
    """Each different program that one change within a marked part makes."""
    source = exercise.read("solution.py")
    marks = [n for n, line in enumerate(source.splitlines(), 1) if " SOLUTION" in line]
    parts = list(zip(marks[::2], marks[1::2], strict=True))
    tree = ast.parse(source)
    original = ast.unparse(tree)
    seen = {original}
    for function in tree.body:
        for statement in getattr(function, "body", []):
            if not any(first < statement.lineno < last for first, last in parts):
                continue
            for node in ast.walk(statement):
                for family in FAMILIES:
                    for new in family(node):
                        # A copy takes `new` for `node`, as if it had already made that.
                        copy = deepcopy(tree, {id(node): new})
                        code = ast.unparse(ast.fix_missing_locations(copy))
                        if code not in seen:
                            seen.add(code)
                            name = f"{function.name}: {new_line(code, original)}"
                            yield Mutant(family.__name__, name, code)


def new_line(code, original):
    pairs = zip(code.splitlines(), original.splitlines(), strict=False)
    return next(new for new, old in pairs if new != old).strip()


def try_mutants(exercises, scorer):
    """For each mutant, whether it loses marks, and whether it raises an error."""
    outcomes = {}
    for exercise in exercises:

        def score(code, only=exercise):
            return scorer.score(as_files("answer.py", code), only=only).exercises[0]

        if (solved := score(exercise.solution)).points != solved.possible:
            raise RuntimeError(f"the solution of {exercise.id} loses marks")
        for mutant in mutants(exercise):
            result = score(mutant.code)
            loses = result.points is not None and result.points < result.possible
            outcomes[mutant] = loses, any(check.error for check in result.checks)
    return outcomes


def report_share(what, losses, **target):
    what = f"{what}: {sum(losses)} of {len(losses)} lose marks"
    report(what, 100 * sum(losses) / len(losses), unit="%", **target)


def main():
    exercises = find_exercises()
    with closing(Launcher(Isolation(Limits(seconds=SECONDS)))) as launcher:
        job = partial(try_mutants, exercises)
        outcomes = with_scorer(exercises, SEED, launcher, job)
    survivors = [mutant for mutant, (loses, _) in outcomes.items() if not loses]
    for mutant in survivors:
        reason = EQUIVALENT.get(mutant.name, "counts as a miss")
        print(f"Full marks for {mutant.name}\n    {reason}")
    counted = {m: o for m, o in outcomes.items() if m.name not in EQUIVALENT}
    for family in FAMILIES:
        own = [o[0] for m, o in counted.items() if m.family == family.__name__]
        report_share(family.__name__.capitalize(), own)
    report_share("All, even if equivalent", [loses for loses, _ in outcomes.values()])
    quiet = [loses for loses, raises in counted.values() if not raises]
    report_share("Changing a result without an error", quiet)
    report_share("Changing a result", [o[0] for o in counted.values()], at_least=95)
    unfair = EQUIVALENT.keys() - {mutant.name for mutant in survivors}
    report("Listed as equivalent, but lose marks or are gone", len(unfair), at_most=0)
