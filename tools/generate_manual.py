"""generate_manual.py PROGRAM MAN BASH ZSH FISH: writes the man page and the shell completions.

All that they say comes from the program's `--help`, and so from the command tables in src/cli.
"""

import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

FLAG = re.compile(r"  (?:-(\w),|   ) --(\S+) (\S*) +(.*)")
CHOICES = re.compile(r"((?:[a-z-]+, )*[a-z-]+ or [a-z-]+)(?:,|$)")
FILES = ("FILE", "PATH")


@dataclass
class Flag:
    letter: str | None
    name: str
    value: str  # what the help calls it; empty for a switch
    help: str

    def spellings(self) -> list[str]:
        return [f"-{self.letter}", f"--{self.name}"] if self.letter else [f"--{self.name}"]

    def choices(self) -> list[str]:
        """The words with which a help such as `graph, term or dot` starts."""
        found = CHOICES.match(self.help)
        return re.split(", | or ", found[1]) if found and self.value else []


@dataclass
class Command:
    name: str
    summary: str
    usage: str
    flags: list[Flag]
    examples: str


@dataclass
class Program:
    version: str
    commands: list[Command]
    exit_codes: list[list[str]]


def ask(program: str, *words: str) -> str:
    return subprocess.run([program, *words], check=True, capture_output=True, text=True).stdout


def read_flag(line: str) -> Flag:
    found = FLAG.fullmatch(line)
    if not found:
        sys.exit(f"error: this line of --help is no flag: {line}")
    return Flag(found[1], found[2], found[3], found[4])


def read_command(program: str, name: str, summary: str) -> Command:
    _, usage, flags, examples = ask(program, name, "--help").split("\n\n", 3)
    lines = flags.splitlines()
    return Command(
        name, summary, usage.removeprefix("usage: "), list(map(read_flag, lines)), examples.split("\n", 1)[1]
    )


def read_program(program: str) -> Program:
    paragraphs = ask(program, "--help").split("\n\n")
    commands = [read_command(program, *line.split(None, 1)) for line in paragraphs[2].splitlines()]
    exit_codes = [line.split(None, 1) for line in paragraphs[-1].splitlines()[1:]]
    return Program(ask(program, "--version").strip(), commands, exit_codes)


def roff(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return r"\&" + re.sub("`([^`]*)`", r"\\fB\1\\fR", text)


def man_page(program: Program) -> list[str]:
    lines = [
        f'.TH REGRAFT 1 "" "{program.version}"',
        ".nh",
        ".ad l",
        ".SH NAME",
        r"regraft \- rewrite graphs with rules",
    ]
    lines += [".SH SYNOPSIS", *(f"{roff(command.usage)}\n.br" for command in program.commands)]
    lines += [".SH DESCRIPTION", "regraft applies rewrite rules to ONNX models and to graphs written as text."]
    lines += ["Results go to standard output, and all else to standard error.", ".SH COMMANDS"]
    for command in program.commands:
        lines += [f".SS {roff(command.usage)}", roff(f"{command.summary[0].upper()}{command.summary[1:]}.")]
        for flag in command.flags:
            spelt = roff(", ".join(f"`{spelling}`" for spelling in flag.spellings()))
            lines += [".TP", rf"{spelt} \fI{roff(flag.value)}\fR", roff(flag.help)]
        lines += [".PP", "Examples:", ".PP", ".EX", *map(roff, command.examples.splitlines()), ".EE"]
    lines += [".SH EXIT STATUS", *(f".TP\n.B {code}\n{roff(meaning)}" for code, meaning in program.exit_codes)]
    return [*lines, ".SH SEE ALSO", "The manual in share/doc/regraft, and the built-in rules in share/regraft/rules."]


def bash_value(flag: Flag) -> str:
    if flag.choices():
        return f"words={shlex.quote(' '.join(flag.choices()))}"
    return "compopt -o dirnames" if flag.value == "DIR" else "compopt -o default" if flag.value in FILES else ":"


def bash(program: Program) -> list[str]:
    lines = ["_regraft() {", "    local word=$2 before=$3 words="]
    lines += [
        "    if [[ $word == = ]]; then word=; elif [[ $before == = ]]; then before=${COMP_WORDS[COMP_CWORD - 2]}; fi"
    ]
    lines += ["    case $COMP_CWORD:${COMP_WORDS[1]}:$before:$word in"]
    lines += [f"    1:*) words='{' '.join(command.name for command in program.commands)} --help --version' ;;"]
    for command in program.commands:
        for flag in command.flags:
            if flag.value:
                cases = " | ".join(f"*:{command.name}:{spelling}:*" for spelling in flag.spellings())
                lines += [f"    {cases}) {bash_value(flag)} ;;"]
        lines += [f"    *:{command.name}:*:-*) words='{' '.join(f'--{flag.name}' for flag in command.flags)}' ;;"]
    lines += ["    *) compopt -o default ;;", "    esac", '    COMPREPLY=($(compgen -W "$words" -- "$word"))', "}"]
    return [*lines, "complete -F _regraft regraft"]


def zsh_specs(flag: Flag) -> list[str]:
    files = "_files -/" if flag.value == "DIR" else "_files" if flag.value in FILES else " "
    action = f"({' '.join(flag.choices())})" if flag.choices() else files
    value = f":{flag.value}:{action}" if flag.value else ""
    said = re.sub(r"([][:\\])", r"\\\1", flag.help)
    repeats = "*" if "repeatable" in flag.help or "each -" in flag.help else ""
    joints = {spelling: "=" if spelling.startswith("--") else "+" for spelling in flag.spellings()}
    return [f"{repeats}{spelling}{joint if value else ''}[{said}]{value}" for spelling, joint in joints.items()]


def zsh(program: Program) -> list[str]:
    names = " ".join(shlex.quote(f"{command.name}:{command.summary}") for command in program.commands)
    lines = ["#compdef regraft", "if ((CURRENT == 2)); then", f"    local -a names=({names})"]
    lines += ["    _describe command names", "    return", "fi", "shift words", "((CURRENT--))", "case $words[1] in"]
    for command in program.commands:
        specs = [spec for flag in command.flags for spec in zsh_specs(flag)]
        lines += [f"{command.name}) _arguments \\", *(f"    {shlex.quote(spec)} \\" for spec in specs)]
        lines += ["    '*:file:_files' ;;"]
    return [*lines, "esac"]


def fish_value(flag: Flag) -> list[str]:
    if flag.choices() or flag.value == "DIR":
        return ["-x", "-a", " ".join(flag.choices()) or "(__fish_complete_directories)"]
    return ["-r"] if flag.value in FILES else ["-x"] if flag.value else []


def fish(program: Program) -> list[str]:
    entries = [["-n", "__fish_use_subcommand", "-l", name] for name in ("help", "version")]
    for command in program.commands:
        entries += [["-n", "__fish_use_subcommand", "-f", "-a", command.name, "-d", command.summary]]
        for flag in command.flags:
            names = ["-l", flag.name, *(["-s", flag.letter] if flag.letter else [])]
            entries += [
                ["-n", f"__fish_seen_subcommand_from {command.name}", *names, *fish_value(flag), "-d", flag.help]
            ]
    return [shlex.join(["complete", "-c", "regraft", *entry]) for entry in entries]


def main() -> None:
    program = read_program(str(Path(sys.argv[1]).resolve()))
    for path, write in zip(sys.argv[2:], (man_page, bash, zsh, fish), strict=True):
        Path(path).write_text("\n".join(write(program)) + "\n")


if __name__ == "__main__":
    main()
