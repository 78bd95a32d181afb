"""scripts/layers.py and scripts/tidy.py detect violations."""

import json
import re
import shutil
import subprocess
import sys

import pytest
from program import ROOT


def run_script(name, *arguments):
    command = [sys.executable, ROOT / "scripts" / name, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def write_file(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


@pytest.mark.parametrize(
    ("file", "header", "expected_message"),
    [
        ("src/high/a.cpp", '"low/a.h"', ""),
        ("src/low/a.h", '"comity/error.h"', ""),
        ("include/comity/a.h", "<string_view>", ""),
        ("src/low/deep/a.h", '"high/a.h"', "a.h:2: low may not include"),
        ("src/low/a.cpp", "<high/a.h>", "a.cpp:2: low may not include"),
        ("src/low/a.cpp", '"../high/a.h"', "by its path from src"),
        ("src/stray/a.cpp", "<vector>", "does not list this directory"),
        ("include/comity/a.h", '"low/a.h"', "A public header may not"),
        ("include/comity/a.h", "<nlohmann/json.hpp>", "A public header may not"),
    ],
)
def test_layers_may_include_only_lower_layers(tmp_path, file, header, expected_message):
    write_file(
        tmp_path / "CMakeLists.txt", "comity_layer(low)\ncomity_layer(high PUBLIC comity_low)\n"
    )
    (tmp_path / "src").mkdir()
    write_file(tmp_path / file, f"// First line.\n#include {header}\n")
    result = run_script("layers.py", tmp_path)
    assert result.returncode == bool(expected_message)
    assert expected_message in result.stderr


def run_tidy(root, sources, cache_directory):
    """Runs scripts/tidy.py on a unity build of `sources`, a mapping of file names to text."""
    for name, text in sources.items():
        write_file(root / "src" / name, text)
    includes = "".join(f'#include "src/{name}"\n' for name in sources if name.endswith(".cpp"))
    unity = write_file(root / "build/layer.dir/Unity/unity_0_cxx.cxx", includes)
    shutil.copy(ROOT / ".clang-tidy", root)
    # The test environment provides clang, which accepts g++'s options.
    # The precompiled header does not exist, so the script must remove its options.
    header_options = f"-Winvalid-pch -include {root}/build/cmake_pch.hxx"
    command = f"{sys.prefix}/bin/clang-22 {header_options} -o a.o -c {unity}"
    entry = {"directory": str(root / "build"), "file": str(unity), "command": command}
    write_file(root / "build/compile_commands.json", json.dumps([entry]))
    tools = [f"--clang-tidy={sys.prefix}/bin/clang-tidy", f"--toolchain={sys.prefix}"]
    return run_script("tidy.py", root, *tools, f"--passed={cache_directory}")


def test_clang_tidy_skips_only_inputs_that_passed_before(tmp_path):
    def check_checkout(checkout, header):
        sources = {"a.cpp": '#include "a.h"\n', "b.cpp": "", "a.h": header}
        result = run_tidy(tmp_path / checkout, sources, tmp_path / "passed")
        return result.returncode, len(list(tmp_path.glob("passed/*")))

    assert check_checkout("one", "void BadName();  // NOLINT\n") == (0, 1)
    assert check_checkout("two", "void BadName();  // NOLINT\n") == (0, 1)
    assert check_checkout("two", "void BadName();\n") == (1, 1)
    assert check_checkout("two", "void good_name();\n") == (0, 2)


@pytest.mark.parametrize(
    ("text", "check"),
    [
        ("void BadName();", "readability-identifier-naming"),
        # These three checks inspect only the main file, and the other sources use both names.
        ("#ifndef X\n#ifndef X\n#endif\n#endif", "readability-redundant-preprocessor"),
        ("using library::get_count;", "misc-unused-using-decls"),
        ("namespace short_name = library;", "misc-unused-alias-decls"),
        # The unity build accepts this, because first.cpp is included earlier.
        ("Count count = 0;\nauto size = kOnlyInFirst;", "clang-diagnostic-error"),
    ],
)
def test_clang_tidy_reports_source_locations_within_a_unity_build(tmp_path, text, check):
    neighbour = """#include "library.h"
        using library::get_count;
        namespace short_name = library;
        int get_{0}() {{ return get_count() + short_name::get_count(); }}"""
    sources = {
        "library.h": "#pragma once\nusing Count = int;\nnamespace library { int get_count(); }\n",
        "first.cpp": neighbour.format("first") + "\nconstexpr int kOnlyInFirst = 1;\n",
        "middle.cpp": f'#include "library.h"\n{text}\n',
        "last.cpp": neighbour.format("last"),
    }
    result = run_tidy(tmp_path, sources, tmp_path / "passed")
    line = 3 if "\n" in text else 2
    assert result.returncode == 1
    assert re.search(rf"src/middle\.cpp:{line}:\d+: error: .*\[{check}", result.stdout)
    assert result.stdout.count(" error: ") == 1
