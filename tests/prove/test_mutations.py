import collections

import pytest

from prove import mutations


def verdicts(regraft, folder, rules, code):
    lines = [f"rule r{number}: {mutations.text(rule)}" for number, rule in enumerate(rules)]
    (folder / "r.rules").write_text(mutations.HEADER + "\n".join(lines) + "\n")
    output = regraft("prove", folder / "r.rules", code=code).stdout
    return [line.split()[0] for line in output.splitlines() if not line.startswith(" ")]


def test_the_originals_are_proved(regraft, tmp_path):
    rules = mutations.originals()
    assert verdicts(regraft, tmp_path, rules, 0) == list(map(mutations.verdict, rules)) == ["proved"] * len(rules)


@pytest.mark.slow
@pytest.mark.repetitive
def test_each_verdict_agrees_with_trying_all_inputs(regraft, tmp_path):
    rules = mutations.mutations(500, seed=1)
    expected = list(map(mutations.verdict, rules))
    found = zip(rules, verdicts(regraft, tmp_path, rules, 1), expected, strict=True)
    assert [(mutations.text(rule), verdict) for rule, verdict, right in found if verdict != right] == []
    counts = collections.Counter(expected)
    assert counts["proved"] >= 25
    assert counts["refuted"] >= 250
