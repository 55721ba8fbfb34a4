"""The daemon with its default poll interval, and what it has used."""
import re
import time
from pathlib import Path

from servers import Json, Watch

MB = 1_000_000


def cpu_seconds_of(pid: int) -> float:
    return time.clock_gettime(~pid << 3 | 2)  # what clock_getcpuclockid(3) gives


class MeasuredDaemon(Watch):
    def __init__(self, home: Path, *flags: object, config: Json | None = None):
        super().__init__(home, *flags, config={"watch": {}} | (config or {}))
        self.ready()

    def peak_mb(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / MB

    def cpu_seconds(self) -> float:
        return cpu_seconds_of(self.process.pid)

    def wait_until(self, value: int, name: str, pause: float = 0.25, **labels: str) -> None:
        """Scrapes seldom, since scrapes add to the CPU time."""
        deadline = time.monotonic() + 1800
        while (seen := self.metric(name, **labels)) != value:
            assert time.monotonic() < deadline, f"{name} is {seen}, not {value}"
            time.sleep(pause)
