import subprocess
import sys

import pytest

import fastsep as fs


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_the_package_loads_on_first_use():
    code = "import sys, fastsep; print('pandas' in sys.modules, fastsep.data.check_model.__name__)"
    assert python(code).stdout == "False check_model\n"
    with pytest.raises(AttributeError, match="'date'"):
        _ = fs.date


def test_without_the_extra_it_says_what_to_install():
    done = python("import sys; sys.modules['pandas'] = None; import fastsep; fastsep.data")
    assert done.stderr.endswith("fastsep.data needs pandas: pip install 'fastsep[data]'\n")
