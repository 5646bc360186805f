"""The number of heads is written out only where other sizes would make the model fail."""

import pytest

ATTENTION = """use onnx 18
graph g(x: f32[N, S, 4], ids: i64[N, S], other: i64[M, T], k: f32[N, 2, T, 2]) {{
  cut = Reshape(x, Concat(Shape(ids), [-1, 2], axis=0), allowzero=1)
  q = Transpose(cut, perm=[0, 2, 1, 3])
  heads = {heads}
  joined = Reshape(Transpose(heads, perm=[0, 2, 1, 3]), Concat(Shape({sizes}), [-1], axis=0), allowzero=1)
  return MatMul(joined, tensor(f32[{width}, 2], 1))
}}"""
PRODUCTS = "MatMul(MatMul(q, Transpose(q, perm=[0, 1, 3, 2])), q)"
USUAL = {"heads": PRODUCTS, "sizes": "ids", "width": 4}


@pytest.mark.parametrize(
    ("change", "is_counted"),
    [
        ({}, True),
        ({"sizes": "other"}, False),
        ({"width": 8}, False),
        ({"heads": f"Slice({PRODUCTS}, [0], [2], [1])"}, False),
        ({"heads": "Relu(q)"}, False),
        ({"heads": "MatMul(MatMul(q, Transpose(k, perm=[0, 1, 3, 2])), k)"}, False),
        ({"heads": PRODUCTS.replace("MatMul(q,", "MatMul(Add(q, tensor(f32[1, 2, 1, 1], [1, 2])),")}, False),
        ({"heads": PRODUCTS.replace("MatMul(q,", "MatMul(Reshape(q, [0, 2, -1, 2]),")}, False),
    ],
    ids=[
        "usual",
        "joined under other sizes",
        "a layer for more heads",
        "some heads are picked",
        "no attention",
        "one head would broadcast against the keys",
        "or against a bias",
        "a Reshape sets the number",
    ],
)
def test_heads_are_counted_where_the_next_layer_enforces_their_number(regraft, change, is_counted):
    done = regraft("run", "-e", ATTENTION.format(**USUAL | change))
    assert ("[-1, 2]" not in done.stdout) == is_counted, done.stdout
