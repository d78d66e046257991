"""What `meson install` gives, used as other projects would. DWT_BUILD is the build folder, and CC its compiler."""

import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ROUNDTRIP = ROOT / "samples/roundtrip.c"
STRICT = ("-Wall", "-Wextra", "-Wpedantic", "-Werror")


class Installed(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.environment = dict(os.environ)
        build = os.environ["DWT_BUILD"]
        self.call("meson", "install", "--no-rebuild", "-C", build, "--destdir", self.folder / "root")
        options = json.loads(Path(build, "meson-info/intro-buildoptions.json").read_text())
        prefix, libdir = (next(o["value"] for o in options if o["name"] == name) for name in ("prefix", "libdir"))
        self.prefix = self.folder / "root" / prefix.lstrip("/")
        self.libraries = self.prefix / libdir
        description = self.libraries / "pkgconfig/dwt.pc"
        description.write_text(description.read_text().replace(f"prefix={prefix}\n", f"prefix={self.prefix}\n"))
        self.environment |= {"PKG_CONFIG_PATH": str(description.parent), "LD_LIBRARY_PATH": str(self.libraries)}

    def call(self, *words):
        result = subprocess.run(
            list(map(str, words)), cwd=self.folder, env=self.environment, capture_output=True, text=True, check=False
        )
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def compile(self, *words):
        self.call(*shlex.split(os.environ["CC"]), *STRICT, f"-I{self.prefix}/include", *words)

    def run_roundtrip(self, *pkg_config_options):
        flags = shlex.split(self.call("pkg-config", *pkg_config_options, "--cflags", "--libs", "dwt"))
        self.compile("-std=c11", ROUNDTRIP, *flags, "-o", "roundtrip")
        self.assertIn("came back exactly", self.call("./roundtrip"))
        return self.call("readelf", "-d", "roundtrip")

    def symbols(self, *words):
        return set(re.findall(r"^\w+ [A-Z] (\S+)$", self.call("nm", "--defined-only", *words), re.MULTILINE))

    def test_shared_then_static(self):
        self.assertIn("[libdwt.so.1]", self.run_roundtrip())
        for shared in self.libraries.glob("libdwt.so*"):
            shared.unlink()
        self.assertNotIn("libdwt", self.run_roundtrip("--static"))

    def test_the_program_and_its_manual(self):
        version = self.call("pkg-config", "--modversion", "dwt").strip()
        del self.environment["LD_LIBRARY_PATH"]
        self.assertIn("[libdwt.so.1]", self.call("readelf", "-d", self.prefix / "bin/dwt-cli"))
        self.assertIn(version, self.call(self.prefix / "bin/dwt-cli", "--version"))
        self.assertTrue((self.prefix / "share/man/man1/dwt-cli.1").is_file())
        self.assertTrue((self.prefix / "share/bash-completion/completions/dwt-cli").is_file())

    def test_the_stand_in_for_openjpeg_is_private_and_found(self):
        del self.environment["LD_LIBRARY_PATH"]
        words = (self.prefix / "bin/dwt-cli", "run", "printenv", "LD_LIBRARY_PATH")
        if not os.environ["DWT_OPENJP2"]:
            self.assertIn(b"built without", subprocess.run(words, capture_output=True, check=False).stderr)
            return
        library = self.libraries / "dwt/openjp2/libopenjp2.so.7"
        self.assertEqual(list(self.folder.rglob("libopenjp2*")), [library])
        self.assertEqual(self.call(*words), f"{library.parent.resolve()}\n")
        self.assertNotRegex(self.call("readelf", "-d", library), r"NEEDED.*(openjp2|dwt)")
        exported = self.symbols("-D", library)
        self.assertEqual((len(exported), {name[:4] for name in exported}), (51, {"opj_"}))

    def test_each_header_compiles_alone_as_c99_and_as_cpp(self):
        languages = [("c", "c99")] + [("c++", "c++11")] * bool(shutil.which("c++"))
        for header in (self.prefix / "include/dwt").iterdir():
            defaults = re.findall(r"#define DWT_(\w+)_DEFAULTS", header.read_text())
            types = re.findall(r"^typedef struct (\w+) \{\n    size_t struct_size;", header.read_text(), re.MULTILINE)
            uses = "".join(f"{t} a_{t} = DWT_{d}_DEFAULTS;\n" for t, d in zip(types, defaults, strict=True))
            (self.folder / "alone").write_text(f"#include <dwt/{header.name}>\n{uses}")
            for language, standard in languages:
                self.compile("-x", language, f"-std={standard}", "-fsyntax-only", "alone")

    def test_only_the_api_is_exported(self):
        headers = "".join(header.read_text() for header in (self.prefix / "include/dwt").iterdir())
        declared = set(re.findall(r"^DWT_API [^(]*?(\w+)\(", headers, re.MULTILINE))
        self.assertEqual(self.symbols("-D", self.libraries / "libdwt.so"), declared)
        strangers = {name for name in self.symbols("-g", self.libraries / "libdwt.a") if not name.startswith("dwt_")}
        self.assertEqual(strangers, set())

    @unittest.skipUnless(shutil.which("cmake"), "CMake is not installed")
    def test_from_cmake(self):
        (self.folder / "CMakeLists.txt").write_text(f"""
            cmake_minimum_required(VERSION 3.13)
            project(user C)
            find_package(PkgConfig REQUIRED)
            pkg_check_modules(DWT REQUIRED IMPORTED_TARGET dwt)
            add_executable(roundtrip "{ROUNDTRIP}")
            target_link_libraries(roundtrip PkgConfig::DWT)""")
        self.call("cmake", "-B", "build", "-G", "Ninja")
        self.call("cmake", "--build", "build")
        self.assertIn("came back exactly", self.call("build/roundtrip"))

    def test_as_a_meson_subproject(self):
        """Only configured, since building would take as long as the whole library does."""
        (self.folder / "subprojects").mkdir()
        (self.folder / "subprojects/dwt").symlink_to(ROOT)
        shutil.copy(ROUNDTRIP, self.folder)
        (self.folder / "meson.build").write_text("""
            project('user', 'c')
            executable('roundtrip', 'roundtrip.c', dependencies: dependency('dwt', fallback: 'dwt'))""")
        self.call("meson", "setup", "build", "--force-fallback-for=dwt")
        targets = {target["name"] for target in json.loads(self.call("meson", "introspect", "--targets", "build"))}
        self.assertIn("dwt", targets)
        self.assertFalse(targets & {"dwt-bench", "denoise"})
