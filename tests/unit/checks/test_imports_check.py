import pytest

from tests.unit.checks.rig import GO_MOD, Rig, places

LAYERS = ["**/ui/**", "**/core/**"]
PYTHON = {
    "src/shop/__init__.py": "",
    "src/shop/ui/__init__.py": "",
    "src/shop/ui/page.py": "import json\nfrom shop.core import cart\n",
    "src/shop/core/__init__.py": "",
    "src/shop/core/cart.py": "",
}
GO = {
    **GO_MOD,
    "ui/page.go": 'package ui\nimport (\n"fmt"\n"example.com/shop/core"\n)\n',
    "core/cart.go": "package core\n",
}
SCRIPT = {
    "tsconfig.json": '{"extends": "./base", // why\n}',
    "base.json": '{"compilerOptions": {"paths": {"@/*": ["./src/*"],}}}',
    "src/ui/index.ts": 'import "react"\nimport { a } from "../core/cart"\n',
    "src/core/cart.ts": "export const a = 1\n",
}


@pytest.mark.parametrize("files", [PYTHON, GO, SCRIPT])
def test_imports_that_point_down_pass(tmp_path, files):
    result = Rig(tmp_path, files).check("imports", layers=LAYERS)
    assert (result.status, result.summary[:9]) == ("passed", "1 import ")


@pytest.mark.parametrize(
    ("files", "path", "code"),
    [
        (PYTHON, "src/shop/core/tax.py", "\nimport shop.ui.page as p\n"),
        (PYTHON, "src/shop/core/tax.py", "def f():\n    from ..ui.page import *\n"),
        (PYTHON, "src/shop/core/tax.py", "\nfrom .. import ui\n"),
        (GO, "core/tax/tax.go", 'package tax\nimport u "example.com/shop/ui"\n'),
        (SCRIPT, "src/core/tax.js", '\nconst ui = require("../ui")\n'),
        (SCRIPT, "src/core/tax.ts", '\nexport * from "../ui/index.js"\n'),
        (SCRIPT, "src/core/tax.tsx", '\nawait import("@/ui")\n'),
    ],
)
def test_an_import_that_points_up_fails(tmp_path, files, path, code):
    result = Rig(tmp_path, files).change({path: code}).check("imports", layers=LAYERS)
    assert (result.status, places(result)) == ("failed", [(path, 2, "**/core/** may not import **/ui/**")])


@pytest.mark.parametrize(
    ("files", "path", "code", "cycle"),
    [
        ({"a.py": "import b", "b.py": "import c"}, "c.py", "import a", "c.py → a.py → b.py → c.py"),
        (GO, "core/b.go", 'package core\nimport "example.com/shop/ui"\n', "core → ui → core"),
        ({"a.js": "import './b.js'"}, "b.js", "import './a.js'", "b.js → a.js → b.js"),
    ],
)
def test_a_new_cycle_fails_without_any_settings(tmp_path, files, path, code, cycle):
    result = Rig(tmp_path, files).change({path: code}).check("imports")
    assert (result.status, [finding.value for finding in result.findings]) == ("failed", [cycle])


def test_imports_of_types_alone_make_no_cycle(tmp_path):
    python = {"a.py": "import b", "b.py": "if TYPE_CHECKING:\n    import a\n"}
    script = {"a.ts": "import './b'", "b.ts": "import type { A } from './a'"}
    assert Rig(tmp_path, python | script).check("imports").status == "passed"


def test_old_faults_count_only_without_a_base(tmp_path):
    rig = Rig(tmp_path, PYTHON | {"src/shop/core/cart.py": "from shop.ui.page import a\n"})
    assert len(rig.check("imports", layers=LAYERS).findings) == 2
    rig.change({"src/shop/core/cart.py": "from shop.ui.page import a, b\n"})
    assert rig.check("imports", layers=LAYERS).status == "passed"


def test_siblings_may_not_import_each_other(tmp_path):
    result = Rig(tmp_path, GO).check("imports", layers=["ui | core"])
    assert places(result) == [("ui/page.go", 4, "ui may not import core")]


def test_layers_that_match_nothing_are_an_error(tmp_path):
    assert Rig(tmp_path, GO).check("imports", layers=["web", "db"]).status == "error"
