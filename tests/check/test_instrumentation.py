"""A checked kernel computes what an unchecked one does, and well-defined ones give no finding."""

import pytest


@pytest.mark.parametrize(("tier", "seeds"), [("quick", "0..120"), ("best", "120..140")])
def test_random_kernels_are_right_and_clean(check, library, tier, seeds):
    if library.parent.name != "debug":
        pytest.skip("kernel-test is used from the dev profile")
    report = check("env", f"WEFTCL_TIER={tier}", library.with_name("kernel-test"), "random", seeds, "--device")
    assert (report.json["status"], report.json["findings"]) == (0, []), report.output + report.text
    assert report.json["launches"] > 0
