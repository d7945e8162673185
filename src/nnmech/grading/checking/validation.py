"""Whether an exercise is fit to set: what its checks make of known answers."""

from collections.abc import Iterator

from nnmech.grading.checking.proxy import as_files
from nnmech.grading.checking.scoring import Scorer
from nnmech.grading.exercise import Exercise
from nnmech.grading.results import CheckResult, ExerciseResult

_EQUAL_TO_ALL = """
class Anything:
    def __eq__(self, other): return True
    __le__ = __ge__ = __lt__ = __gt__ = __eq__
    def __ne__(self, other): return False
    def __call__(self, *arguments, **options): return self
    __sub__ = __rsub__ = __abs__ = __getitem__ = __call__
    def __iter__(self): return iter([self, self])
    def __getattr__(self, name):
        return object.__getattribute__(self, name) if name[0] == "_" else self
"""


def find_flaws(scorer: Scorer, exercise: Exercise) -> Iterator[str]:
    """Each way in which the checks misjudge the solution, the starter or a mistake."""

    def score(code: str) -> ExerciseResult:
        return scorer.score(as_files("answer.py", code), only=exercise).exercises[0]

    names = [*exercise.functions, *(question.id for question in exercise.questions)]
    for name in sorted({name for name in names if names.count(name) > 1}):
        yield f"the question {name} has the name of another question or of an answer"
    for check in _failures(score(exercise.solution)):
        yield f"the solution fails “{check.title}”: {check.details}"
    if score(exercise.starter).points != 0:
        yield "the untouched starter does not score zero"
    definitions = "".join(f"{name} = Anything()\n" for name in exercise.functions)
    if score(_EQUAL_TO_ALL + definitions).points != 0:
        yield "an object that is equal to everything does not score zero"

    mistakes = exercise.wrong_answers
    for wrong in mistakes:
        result = score(wrong.code)
        hints = [" ".join(check.hint.split()) for check in _failures(result)]
        name = f"wrong/{wrong.name}.py"
        if result.points is None or result.points == result.possible:
            yield f"{name} loses no points"
        elif not wrong.hint or not any(wrong.hint in hint for hint in hints):
            feedback = [check.details for check in _failures(result)]
            yield f"{name} gets no hint with the words of its docstring, but {feedback}"
        for other in mistakes:
            if other is not wrong and any(other.hint in hint for hint in hints):
                yield f"{name} gets the hint that belongs to wrong/{other.name}.py"


def _failures(result: ExerciseResult) -> list[CheckResult]:
    return [check for check in result.checks if check.outcome != "passed"]
