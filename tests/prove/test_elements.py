"""rules/elements.rules, on which the proofs of ONNX rules rest, against the evaluator that folds ONNX models."""

import itertools
import re

NUMBERS = {
    "bool": ["false", "true"],
    "u8": ["0", "1", "2", "255"],
    "i32": ["0", "1", "2", "-1", "-7", "2147483647", "-2147483648"],
    "u64": ["0", "3", "18446744073709551615"],
    "f16": ["0.0", "-0.0", "1.0", "-2.5", "0.333", "65504.0", "inf", "nan"],
    "f32": ["0.0", "-0.0", "1.0", "2.0", "-2.5", "0.1", "300.0", "1e-45", "3e38", "inf", "-inf", "nan"],
}
FLOATS, WORDS = ["f16", "f32"], ["u8", "i32", "u64"]
OPERATORS = [
    ("Identity Abs Sign", 1, FLOATS + WORDS),
    ("Neg Relu", 1, [*FLOATS, "i32"]),
    ("Reciprocal Sqrt Floor Ceil Round IsNaN IsInf LeakyRelu ThresholdedRelu Clip", 1, FLOATS),
    ("Add Sub Mul Div Max Min Equal Less Greater LessOrEqual GreaterOrEqual Clip", 2, FLOATS + WORDS),
    ("PRelu Pow", 2, ["f32"]),
    ("Clip Max", 3, ["f16"]),
    ("Not", 1, ["bool"]),
    ("And Or Xor", 2, ["bool"]),
    ("Where", 3, ["bool"]),
    ("BitwiseNot", 1, WORDS),
    ("BitwiseAnd BitwiseOr BitwiseXor", 2, WORDS),
]


def constants(dtype):
    return [f"tensor({dtype}[], {number})" for number in NUMBERS[dtype]]


def terms():
    for names, arity, dtypes in OPERATORS:
        for name, dtype in itertools.product(names.split(), dtypes):
            for inputs in itertools.product(constants(dtype), repeat=arity):
                if name != "Pow" or re.search(r" [012]\.0", inputs[1]):  # proofs know no other powers
                    yield f"{name}({', '.join(inputs)})"
    for source, target in itertools.product(NUMBERS, repeat=2):
        for constant in constants(source):
            yield f"Cast({constant}, to={target})"
            yield f"CastLike({constant}, {constants(target)[0]})"


def folded(regraft, folder, header, all_terms):
    """The number that each term comes to, or None."""
    (folder / "fold.rules").write_text(header + "\npass p { fold }\n")
    (folder / "in.graph").write_text("\n".join(all_terms) + "\n")
    output = regraft(
        "run", "-r", "fold.rules", "in.graph", "--to", "term", "--set", "fast_math=true", cwd=folder
    ).stdout
    lines = [line for line in output.splitlines() if line and not line.startswith("use ")]
    return [None if line[0].isupper() else re.sub(r"^tensor\(\w+\[\], (.*)\)$", r"\1", line) for line in lines]


def test_the_meanings_agree_with_the_evaluator(regraft, root, tmp_path):
    declared = re.findall(r"(?m)^op (\w+)", (root / "rules/elements.rules").read_text())
    all_terms = list(terms())
    assert {term.partition("(")[0] for term in all_terms} == set(declared)
    expected = folded(regraft, tmp_path, "use onnx", all_terms)
    found = folded(regraft, tmp_path, 'import "elements"', all_terms)
    compared = [row for row in zip(all_terms, expected, found, strict=True) if row[1] is not None]
    assert len(compared) > 0.85 * len(all_terms)
    assert [row for row in compared if number(row[1]) != number(row[2])] == []


def number(text):
    return text and text.partition(":")[0].strip("(")
