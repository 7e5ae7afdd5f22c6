"""Turns a kernel's table into what a C++ compiler is asked for: instances and constants."""

from __future__ import annotations

import re

from gpu_build_backend.engine.job import Constant, Instance
from gpu_build_backend.frontends.record import Requests
from gpu_build_backend.model.errors import BuildError
from gpu_build_backend.model.manifest import Value
from gpu_build_backend.model.tables import Table, Values

# A word that is no member of something else, and no part of a number.
_FREE_WORD = re.compile(r"(?<![\w.])(?<!::)(?<!->)[A-Za-z_]\w*")
_INNERMOST_BRACKETS = re.compile(r"\([^()]*\)|\[[^][]*\]|(?<=[\w>])<(?![<=])[^<>()]*>")
# An operator that no type has outside of brackets, and that therefore marks an expression.
_OPERATOR = re.compile(r"[-+/%|^?~!=<>]|[*&]\s*(?!const\b|volatile\b|__restrict)\w")


def expression_of(name: str, table: Table) -> str:
    """Return the C++ that names a variant, or nothing for a kernel that needs no instance.

    A default expression has its arguments in the table's order. template_parameters.py later puts
    them in the template's order.
    """
    if table.expression or not table.variants:
        return table.expression
    return f"{name}<{', '.join(table.variants[0])}>"


def substituted(expression: str, values: Values) -> str:
    def replace(word: re.Match[str]) -> str:
        return _spelled(values[word[0]]) if word[0] in values else word[0]

    return _FREE_WORD.sub(replace, expression)


def _spelled(value: Value) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if _OPERATOR.search(_without_brackets(str(value))):
        return f"({value})"  # or 2 * N would be 4 where N is "1 + 2"
    return str(value)


def _without_brackets(text: str) -> str:
    """Return the text without its brackets and their contents.

    Parentheses leave a word in their place, since they may be an operand.
    """
    while found := _INNERMOST_BRACKETS.search(text):
        filler = "_" if found[0].startswith("(") else ""
        text = f"{text[: found.start()]}{filler}{text[found.end() :]}"
    return text


def check_variables(name: str, table: Table) -> None:
    """Refuse a variable that none of the table's expressions uses.

    A misspelt variable would give variants that all run the same code.
    """
    texts = [expression_of(name, table), *table.constants.values(), *table.lengths.values()]
    used = set(_FREE_WORD.findall(" ".join(texts)))
    for variable in table.variants[0] if table.variants else ():
        if variable not in used:
            raise BuildError(
                f"kernels.{name} has the variable {variable}, which its expression "
                f'"{table.expression}" does not use. Use it there, or take it out of variants.'
            )


def requests(name: str, table: Table, kernel: str, values: Values, source: str) -> Requests:
    """Return the instance and the constants to ask a compiler for, for one of the table's kernels."""
    found = Requests()
    if expression := expression_of(name, table):
        spelled = tuple((variable, _spelled(value)) for variable, value in values.items())
        arguments = () if table.expression else spelled
        expression = substituted(expression, values)
        found.instances.append(Instance(kernel, expression, source, name, arguments))
    for constant, text in table.constants.items():
        found.constants.append(Constant(kernel, constant, substituted(text, values), source))
    return found
