"""The Rewrite Engines Competition, beside Maude."""

import sys
from statistics import geometric_mean

from yardsticks.measure import Section, Verdict, output_of

NOTICEABLE_SECONDS = 0.1


def beside_maude(setup):
    section = Section("Terms", ["Benchmark", "Kind", "Maude", "regraft", "Ratio", "Maude, MB", "regraft, MB"])
    timed, memory = [], []
    for line in output_of(sys.executable, setup.shared / "rec/run.py", "--regraft", setup.regraft).splitlines()[1:-1]:
        name, kind, theirs, their_memory, *_, ours, our_memory, _, ratio = line.split()
        timed += [float(ratio)] * (kind == "timed")
        if kind == "timed" or max(float(theirs), float(ours)) > NOTICEABLE_SECONDS:
            section.rows.append([name, kind, theirs, ours, f"{float(ratio):.2f}", their_memory, our_memory])
            section.ratios[name] = float(ratio)
            memory.append(float(our_memory) / float(their_memory))
    section.verdicts = [
        Verdict("Timed terms, CPU over Maude's (geometric mean)", 0.33, geometric_mean(timed)),
        Verdict("The worst case over 0.1 s, CPU over Maude's", 1, max(section.ratios.values())),
        Verdict("The worst case over 0.1 s, memory over Maude's", 1, max(memory)),
    ]
    return section
