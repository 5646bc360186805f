"""The set-ups in editors/."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest


@pytest.mark.skipif(not shutil.which("nvim"), reason="needs Neovim")
@pytest.mark.slow
def test_neovim_shows_a_diagnostic_completes_renames_and_formats(regraft, root, tmp_path):
    (tmp_path / "base.rules").write_text("fn twice(a) = 2 * a\n")
    (tmp_path / "a.rules").write_text(
        'use onnx\nimport "base.rules"\n\nrule größer:Transp( Neg(x) )=>Mul(x,twice(1))\n', "utf-8"
    )
    setup = f"lua require('regraft').setup({{ command = [[{regraft.path}]] }})"
    command = ["nvim", "--headless", "--clean", "-n", "--cmd", f"set runtimepath^={root / 'editors/vim'}"]
    command += ["--cmd", setup, "a.rules", "-S", Path(__file__).with_name("neovim_session.lua")]
    homes = {f"XDG_{kind}_HOME": str(tmp_path / ".home") for kind in ["CACHE", "CONFIG", "DATA", "STATE"]}
    subprocess.run(command, cwd=tmp_path, env=os.environ | homes, stdin=subprocess.DEVNULL, check=True, timeout=120)

    seen = json.loads((tmp_path / "seen.json").read_text())
    line, column, message = seen["diagnostic"]
    assert (line, column) == (3, len("rule größer:".encode()))
    assert message.startswith("unknown operator `Transp`")
    assert seen["menu"] == ["Transpose"]
    assert (tmp_path / "a.rules").read_text("utf-8").endswith("rule größer: Transpose(Neg(x)) => Mul(x, doubled(1))\n")
    assert (tmp_path / "base.rules").read_text() == "fn doubled(a) = 2 * a\n"
    assert "failed" in seen["result"][0]
    assert any("G(x)" in line for line in seen["result"][1:])


def test_helix_is_told_to_start_the_server(regraft, root):
    settings = tomllib.loads((root / "editors/helix/languages.toml").read_text())
    [language] = settings["language"]
    [server] = [settings["language-server"][name] for name in language["language-servers"]]
    assert "language server" in regraft(*server["args"], "--help").stdout.lower()


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_vs_code_makes_no_command_link_or_image_of_a_file_s_text(regraft, root, tmp_path):
    path, name = tmp_path / "a.rules", "[more](command:other)"
    path.write_text(f'# See ![this](picture.png).\nrule r: G(x) => x\ntest "{name}": F(x) => x\n')
    command = ["node", Path(__file__).with_name("vscode_session.js"), root / "editors/vscode", regraft.path, path, name]
    seen = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, timeout=120).stdout)
    assert 'the test "[more] (command:other)" failed' in seen["message"]
    assert "See !\u200b[this](picture.png)." in seen["hover"]


def test_the_vs_code_package_has_all_that_it_names(regraft, root, tmp_path):
    subprocess.run([sys.executable, root / "editors/vscode/pack.py", tmp_path], check=True, capture_output=True)
    [path] = tmp_path.glob("*.vsix")
    with zipfile.ZipFile(path) as archive:
        names = set(archive.namelist())
        package = json.loads(archive.read("extension/package.json"))
        manifest = ElementTree.fromstring(archive.read("extension.vsixmanifest"))
        kinds = {kind.get("Extension") for kind in ElementTree.fromstring(archive.read("[Content_Types].xml"))}
    parts = package["contributes"]
    named = [package["main"], parts["grammars"][0]["path"], parts["languages"][0]["configuration"]]
    assert {f"extension/{name.removeprefix('./')}" for name in named} <= names
    assert {Path(name).suffix for name in names - {"[Content_Types].xml"}} == kinds
    assert manifest.find(".//{*}Identity").get("Version") == package["version"]
    assert package["version"] in regraft("--version").stdout.split()
