"""Numbers in a sentence."""

import re


def with_true_signs(text: str) -> str:
    """`text` with − where Python prints a hyphen, and no sign on a rounded zero."""
    unsigned = re.sub(r"(?<![\w)])[-+](?=0(?:\.0+)?(?!\.?\d))", "", text)
    return re.sub(r"(?<!\w)-(?=\d)", "−", unsigned)
