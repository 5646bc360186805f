"""bench/alive, which converts Alive's transformations to rules and proves them."""

import re
import subprocess
import sys

import pytest

# A semicolon stands for a new line.
CASES = {
    "flag dropped": ("proved", "%r = mul nuw %x, %y; =>; %r = mul %y, %x"),
    "flag made up": ("refuted", "%r = mul %x, %y; =>; %r = mul nuw %y, %x"),
    "unsigned": ("proved", "Pre: C1 u> C2; %a = urem %x, C2; %r = icmp ult %a, C1; =>; %r = true"),
    "signed": ("refuted", "Pre: C1 > C2; %a = urem %x, C2; %r = icmp ult %a, C1; =>; %r = true"),
    "constants wrap": ("proved", "Pre: C + 1 == 0; %r = and %x, C; =>; %r = %x"),
    "known bits": ("proved", "Pre: MaskedValueIsZero(%x, C); %r = or %x, C; =>; %r = xor %x, C"),
    "bits not known": ("refuted", "Pre: !MaskedValueIsZero(%x, C); %r = or %x, C; =>; %r = xor %x, C"),
    "ranges": ("proved", "Pre: WillNotOverflowSignedSub(%x, %y); %r = sub %x, %y; =>; %r = sub nsw %x, %y"),
    "other ranges": ("refuted", "Pre: WillNotOverflowUnsignedSub(%x, %y); %r = sub %x, %y; =>; %r = sub nsw %x, %y"),
    "wide": ("proved", "%a = trunc %x to i20; %r = trunc %a; =>; %r = trunc %x"),
    "any predicate": ("proved", "%c = icmp P %x, %y; %r = and %c, %c; =>; %r = icmp P %x, %y"),
    "some predicates": ("refuted", "%r = icmp P %x, %y; =>; %r = icmp P %y, %x"),
    "shared value": ("refuted", "%a = or %x, 1; %r = lshr %a, 1; =>; %a = or %x, 0; %r = lshr %a, 1"),
    "own value": ("proved", "Pre: hasOneUse(%a); %a = or %x, 1; %r = lshr %a, 1; =>; %a = %x; %r = lshr %a, 1"),
    "new input": ("not converted", "%r = sub %x, %x; =>; %r = sub %y, %y"),
    "two widths": ("not converted", "%r = add i3 %x, i4 %y; =>; %r = %x"),
    "cut short": ("not converted", "%r = add %x,; =>; %r = %x"),
}


@pytest.fixture
def alive(regraft, root):
    def run(folder, *flags, code=0):
        command = [sys.executable, "-m", "bench.alive", folder, "--regraft", regraft.path, "-j", "1", *flags]
        done = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)
        assert done.returncode == code, done.stdout + done.stderr
        return done

    return run


def test_verdicts(alive, tmp_path):
    lines = [line for name, (_, text) in CASES.items() for line in [f"Name: {name}", *text.split(";")]]
    (tmp_path / "my.opt").write_text("\n".join([*lines, "Name: memory", "%r = load %p", "=>", "%r = undef"]))
    done = alive(tmp_path, "--width", "3")
    found = {name: verdict for verdict, name in re.findall(r"\] (.*) my\.opt:\d+ (.*) \(", done.stderr)}
    assert found == {name: verdict for name, (verdict, _) in CASES.items()}
    assert f"Verdicts: {len(CASES) - 3} of {len(CASES)} " in done.stdout


def test_proving_what_must_be_rejected_fails(alive, tmp_path):
    (tmp_path / "my.opt").write_text("; ERROR: only right for one bit\n%r = sub %x, %y\n=>\n%r = sub %y, %x\n")
    assert "1 proved, 0 refuted" in alive(tmp_path, "--widths", "1", code=1).stdout
    assert "0 proved, 1 refuted" in alive(tmp_path, "--widths", "1-2,33", "--keep", tmp_path).stdout
    assert "u1 | u2 | u33\n" in (tmp_path / "my.opt_2.rules").read_text()


@pytest.mark.repetitive
def test_none_that_alive_rejects_is_proved(alive, shared):
    output = alive(shared / "prove/alive", "--must-reject", "--width", "4").stdout
    assert re.search(r"that Alive must reject: 0 proved, [1-9]\d* refuted", output)
