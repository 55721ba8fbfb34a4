"""A daemon whose wall clock a test can step."""
from pathlib import Path

import pytest
from conftest import BINARY
from servers import Watch


def watch_with_own_clock(home: Path, *flags: str) -> Watch:
    """Its clock is out by what the file home/offset says, such as `+40d`."""
    preloaded = [str(next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")))]
    # jemalloc reads the clock as it starts, and libfaketime allocates as it starts, so each would wait for the other.
    if b"libjemalloc" in BINARY.read_bytes():
        preloaded += "libc.so.6", "libstdc++.so.6"  # whose allocators then come first
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("LD_PRELOAD", ":".join(preloaded))
        environment.setenv("FAKETIME_TIMESTAMP_FILE", str(home / "offset"))
        environment.setenv("ASAN_OPTIONS", "verify_asan_link_order=0", prepend=":")
        for name in "FAKETIME_NO_CACHE", "FAKETIME_DONT_FAKE_MONOTONIC", "NO_FAKE_STAT":
            environment.setenv(name, "1")
        return Watch(home, *flags)
