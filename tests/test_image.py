"""The rules that the build compiles are the same as those that are compiled at the start."""

import re
import subprocess

import pytest

GRAPH = "use onnx\nMul(Mul(Relu(Relu(Transpose(Transpose(x: f32[N, 4], perm=[1, 0]), perm=[1, 0]))), 3.0), 5.0)"


def test_the_image_holds_no_address(regraft):
    """Each process has other addresses, so a pointer that was not made relative would differ, as would padding."""
    tool = regraft.path.with_name("compile_rules")
    if not tool.is_file():
        pytest.skip(f"there is no {tool}")
    first, second = (re.findall(rb"(\d+)U", subprocess.check_output(tool)) for _ in range(2))
    assert len(first) > 10_000
    assert [i for i, (a, b) in enumerate(zip(first, second, strict=True)) if a != b] == []


@pytest.mark.parametrize(
    "flags",
    [
        ["-q"],
        ["--status"],
        ["--verify", "--check-each"],
        ["--only", "transposes"],
        ["--trace", "trace.jsonl", "--dump-dir", "."],
        ["--max-rewrites", "1"],
        ["--order", "saturate"],
    ],
)
@pytest.mark.parametrize("rules", ["onnx", "backends/onnxruntime"])
def test_the_image_does_what_its_source_does(regraft, tmp_path, rules, flags):
    """With a folder for imports, the program does not use the image."""

    def outcome(name, *more):
        folder = tmp_path / name
        folder.mkdir()
        done = regraft("run", "-r", rules, "-e", GRAPH, *flags, *more, cwd=folder, code=None)
        assert done.returncode == (3 if "--max-rewrites" in flags else 0), done.stderr
        files = {path.name: path.read_text() for path in folder.iterdir()}
        return done.stdout, re.sub(r"in [\d.]+ s", "", done.stderr), files

    from_image = outcome("image")
    assert from_image == outcome("source", "-I", tmp_path)
    assert "Transpose" not in from_image[0]


def test_a_file_with_the_name_of_a_set_in_a_folder_wins(regraft, tmp_path):
    (tmp_path / "backends").mkdir()
    (tmp_path / "backends/onnxruntime").write_text("rule mine: Relu(x) => Abs(x)")
    assert "Abs" in regraft("run", "-r", "backends/onnxruntime", "-e", "Relu(x: f32[2])", cwd=tmp_path).stdout
