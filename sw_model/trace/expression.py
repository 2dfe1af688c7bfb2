"""A rule's text as a polynomial. The text is parsed, and never run."""

import ast
from collections import defaultdict
from collections.abc import Collection, Mapping
from fractions import Fraction

from ..errors import InputError, unknown
from ..quantities import exact

Polynomial = dict[tuple[str, ...], Fraction]
"""Each product of names, sorted and with repeats, and its coefficient."""

MAX_DEGREE, MAX_PRODUCTS, MAX_CHARACTERS = 6, 32, 1000


def parse(text: str, variables: Collection[str], constants: Mapping[str, Fraction]) -> Polynomial:
    if not isinstance(text, str) or len(text) > MAX_CHARACTERS:
        raise InputError(f'it must be text such as "0.01 * x", of at most {MAX_CHARACTERS:,} characters')

    def read(node: ast.expr) -> Polynomial:
        match node:
            case ast.Constant(int() | float() as number):
                return add({(): exact(number, "a number")})
            case ast.Name(name) if name in constants:
                return add({(): constants[name]})
            case ast.Name(name):
                if name not in variables:
                    raise unknown("trace", name, [*variables, *constants])
                return {(name,): Fraction(1)}
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                return multiply(read(operand), {(): Fraction(-1 if isinstance(sign, ast.USub) else 1)})
            case ast.BinOp(left, ast.Add(), right):
                return add(read(left), read(right))
            case ast.BinOp(left, ast.Sub(), right):
                return add(read(left), multiply(read(right), {(): Fraction(-1)}))
            case ast.BinOp(left, ast.Mult(), right):
                return multiply(read(left), read(right))
            case ast.BinOp(left, ast.Div(), right) if list(divisor := read(right)) == [()]:
                return multiply(read(left), {(): 1 / divisor[()]})
            case ast.BinOp(left, ast.Pow(), ast.Constant(int() as power)) if 0 <= power <= MAX_DEGREE:
                return multiply(*[read(left)] * power)
        raise InputError(
            f"{ast.unparse(node)!r} is not a sum of products; use numbers, names, +, -, *, brackets, / by a number "
            f"that is not 0, and ^ with a whole number up to {MAX_DEGREE}"
        )

    try:
        return read(ast.parse(" ".join(text.replace("^", "**").replace("−", "-").split()) or "0", mode="eval").body)
    except (SyntaxError, RecursionError, MemoryError):
        raise InputError(f"cannot read {text!r}; write a sum of products, with * between the factors") from None


def add(*polynomials: Polynomial) -> Polynomial:
    total: Polynomial = defaultdict(Fraction)
    for polynomial in polynomials:
        for names, coefficient in polynomial.items():
            total[names] += coefficient
    if len(total) > MAX_PRODUCTS or max(map(len, total), default=0) > MAX_DEGREE:
        raise InputError(f"multiplied out, it passes the limit of {MAX_PRODUCTS} products of {MAX_DEGREE} factors")
    if any(max(abs(each.numerator), each.denominator).bit_length() > 1000 for each in total.values()):
        raise InputError("a coefficient is out of range")
    return {names: coefficient for names, coefficient in total.items() if coefficient}


def multiply(*polynomials: Polynomial) -> Polynomial:
    product: Polynomial = {(): Fraction(1)}
    for other in polynomials:
        product = add(*({tuple(sorted(a + b)): c * d} for a, c in product.items() for b, d in other.items()))
    return product
