#!/usr/bin/python3
"""Runs the browser tests in Firefox. Arguments go to pytest."""
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[1] / "integration"

if __name__ == "__main__":
    sys.exit(pytest.main(["--firefox", *map(str, sorted(TESTS.glob("test_*pages.py"))), *sys.argv[1:]]))
