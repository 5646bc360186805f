"""Rewrites a `torch.fx` graph that changes no tensor in place. `python fx_graph.py` shows it on a small module."""

import operator
from collections.abc import Callable
from typing import Any

import torch
from torch import fx, nn

import regraft
from regraft import Graph, Input, Term, Value

TEXT = """
op Add(a, b) commutative
op Mul(a, b) commutative
# Any other node. `position` is its index in the original graph.
op Call(inputs..., position=-1) effect

pass simplify {
    cse
    rule neg_neg:   Neg(Neg(x))        => x
    rule relu_relu: Relu(y @ Relu(_))  => y
    rule silu:      Mul(x, Sigmoid(x)) => Silu(x)
    rule idle:      Call(x, position=s) if passes_through(s) => x
}
"""

# For each operator of the rules, the functions that mean it. New nodes call the first.
FUNCTIONS: dict[str, list[Callable[..., Any]]] = {
    "Add": [operator.add, torch.add],
    "Mul": [operator.mul, torch.mul],
    "Neg": [operator.neg, torch.neg],
    "Relu": [torch.relu, nn.functional.relu],
    "Sigmoid": [torch.sigmoid],
    "Silu": [nn.functional.silu],
}
OPERATORS = {function: name for name, functions in FUNCTIONS.items() for function in functions}


def operator_of(node: fx.Node) -> str | None:
    has_options = any(key != "inplace" or given for key, given in node.kwargs.items())
    if node.op == "call_function" and not has_options and all(isinstance(a, fx.Node | int | float) for a in node.args):
        return OPERATORS.get(node.target)
    return None


def to_graph(nodes: list[fx.Node], rules: regraft.Rules) -> Graph:
    terms: dict[fx.Node, Term] = {}
    inputs, calls = [], []
    for position, node in enumerate(nodes[:-1]):
        if node.op == "placeholder":
            inputs.append(Input(node.name))
            terms[node] = inputs[-1]
        elif name := operator_of(node):
            terms[node] = Term(name, *(terms[a] if isinstance(a, fx.Node) else a for a in node.args))
        else:
            calls.append(Term("Call", *(terms[a] for a in node.all_input_nodes), position=position))
            terms[node] = calls[-1]
    return Graph([terms[a] for a in nodes[-1].all_input_nodes], inputs=inputs, effects=calls, rules=rules)


def to_fx(graph: Graph, nodes: list[fx.Node]) -> fx.Graph:
    result = fx.Graph()
    made: dict[Value, Any] = {}

    def copy(node: fx.Node, inputs: tuple[Value, ...]) -> fx.Node:
        replaced = {old: made[new] for old, new in zip(node.all_input_nodes, inputs, strict=True)}
        return result.node_copy(node, replaced.__getitem__)

    placeholders = {node.name: node for node in nodes if node.op == "placeholder"}
    for value in graph.inputs:
        made[value] = copy(placeholders[str(value.name)], ())
    for value in graph:
        if value.op is None:
            made[value] = value.value
        elif value.op == "Call":
            made[value] = copy(nodes[value.attrs["position"]], value.inputs)
        else:
            made[value] = result.call_function(FUNCTIONS[value.op][0], tuple(made[a] for a in value.inputs))
    copy(nodes[-1], graph.outputs)
    return result


def simplify(module: fx.GraphModule) -> fx.GraphModule:
    nodes = list(module.graph.nodes)

    def passes_through(position: int) -> bool:
        """A condition that only Python can answer, since it looks into the module."""
        if nodes[position].op != "call_module":
            return False
        called = module.get_submodule(nodes[position].target)
        return isinstance(called, nn.Identity) or (isinstance(called, nn.Dropout) and not called.training)

    graph = to_graph(nodes, regraft.Rules(text=TEXT, functions=[passes_through]))
    graph.rewrite()
    return fx.GraphModule(module, to_fx(graph, nodes))


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.linear, self.dropout = nn.Linear(8, 8), nn.Dropout()

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        y = self.dropout(self.linear(-torch.neg(x)))
        return torch.sigmoid(y) * y + torch.relu(torch.relu(x)) * 2


if __name__ == "__main__":
    block, sample = Block().eval(), torch.randn(4, 8)
    simpler = simplify(fx.symbolic_trace(block))
    torch.testing.assert_close(simpler(sample), block(sample))
    print(simpler.code.strip())
