"""The manual page, the docs and the completion against --help, which is printed from getopt's tables."""

import re
from pathlib import Path

from harness import Case, needs

ROOT = Path(__file__).resolve().parents[2]
OPTION = r"--[a-z][a-z-]*"


class Manual(Case):
    def setUp(self) -> None:
        super().setUp()
        commands = re.findall(r"^  ([a-z]+)  ", self.cli("--help").stdout.decode(), re.MULTILINE)
        self.assertIn("transcode", commands)
        self.options = {
            command: dict(
                re.findall(rf"^  ({OPTION}) ?(\S*)", self.cli(command, "--help").stdout.decode(), re.MULTILINE)
            )
            for command in commands
        }

    def assert_lists_each_commands_options(self, sections: dict[str, list[str]]) -> None:
        """A section is for the commands that its title names, or all but those. It lists each option with its value."""
        for command, options in self.options.items():
            self.assertTrue(any(command in title for title in sections), command)
            titles = [title for title in sections if (command in title) != ("every command but" in title)]
            listed = {entry.split()[0]: entry for title in titles for entry in sections[title]}
            self.assertCountEqual(listed, options, command)
            for name, value in options.items():
                for word in re.findall(r"\b[a-z][a-z0-9]+\b", value):
                    self.assertIn(word, listed[name], (command, name))

    def test_the_manual_page(self) -> None:
        page = re.sub(r"\\f[BIR]", "", (ROOT / "cli/dwt-cli.1.in").read_text()).replace("\\-", "-")
        parts = re.split(r"^\.S[SH] (.*)\n", page, flags=re.MULTILINE)
        entries = [re.findall(r"^\.TP\n\.BI? (--.*)", body, re.MULTILINE) for body in parts[2::2]]
        self.assert_lists_each_commands_options(dict(zip(parts[1::2], entries, strict=True)))

    @needs("groff")
    def test_the_manual_page_is_well_formed(self) -> None:
        self.assertEqual(self.peer("sh", "-c", 'groff -ww -man -z "$0" 2>&1', ROOT / "cli/dwt-cli.1.in"), "")

    def test_the_docs(self) -> None:
        """An option is listed by the first cell of a table's row."""
        sections: dict[str, list[str]] = {}
        for line in (ROOT / "docs/command-line.md").read_text().splitlines():
            if line.startswith("#"):
                entries = sections.setdefault(line, [])
            elif line.startswith("| `--"):
                entries += re.findall(r"`(--[^`]*)`", line.split(" | ")[0])
        self.assert_lists_each_commands_options(sections)

    def completions(self, *words: str) -> list[str]:
        script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            _dwt_cli "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
        return self.peer("bash", "-c", script, ROOT / "cli/dwt-cli.bash", self.program, *words).split()

    @needs("bash")
    def test_completion(self) -> None:
        self.assertEqual(self.completions(""), [*self.options, "--help", "--version"])
        for command, options in self.options.items():
            self.assertEqual(self.completions(command, "--"), list(options))
        for line, expected in (
            ("encode --profile ", "dicom iiif archive ndnp cinema-2k cinema-4k imf"),
            ("encode --order R", "RLCP RPCL"),
            ("encode --device c", "cpu cuda"),
            ("encode --markers sop,p", "sop,plt"),
            ("decode --compress = z", "zstd"),
            ("transcode --coder =", "ht classic"),
            ("transform --wavelet ", "53 97"),
            ("encode --verify --qual", "--quality"),
            ("encode --quality ", ""),
            ("encode --raw ", ""),
            ("encode a", ""),
        ):
            self.assertEqual(self.completions(*line.split(" ")), expected.split(), line)
