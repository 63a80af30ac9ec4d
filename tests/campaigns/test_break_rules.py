"""The campaign that breaks the safety rules must keep up with the code."""

import runpy
from pathlib import Path

from msgspec.structs import replace


def test_each_fault_still_fits_its_file_and_names_a_test():
    faults = runpy.run_path(str(Path(__file__).with_name("break_rules.py")))["faults"]()
    assert [stale for fault in faults if (stale := fault.stale())] == []
    assert "not 0 times" in replace(faults[0], old="text that is gone").stale()
