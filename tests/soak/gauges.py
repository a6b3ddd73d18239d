"""What a server holds, as its metrics and the kernel show it."""

import os
import re
import statistics
import urllib.request
from pathlib import Path

MEGABYTE = 1 << 20


class Gauges:
    def __init__(self, server):
        self.process = Path(f"/proc/{server.process.pid}")
        address = re.search(r"serving metrics on (\S+)", server.log()).group(1)
        self.url = f"http://{address}/metrics"

    def metrics(self):
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(self.url) as page:
            return {name: float(value) for name, value in
                    re.findall(r"^asofdb_(\w+) (\S+)$", page.read().decode(), re.MULTILINE)}

    def holdings(self):
        """What must not have grown when the same sessions are open and idle again."""
        # The server opens its own statm when it first needs it, and keeps it.
        files = sum(not os.path.realpath(link).endswith("/statm")
                    for link in (self.process / "fd").iterdir())
        metrics = self.metrics()
        return {"sessions": metrics["sessions"], "active sessions": metrics["active_sessions"],
                "open files": files, "spill bytes": metrics["spill_bytes"],
                "charged bytes": metrics["memory_bytes"] - metrics["cache_bytes"]}

    def excess_over(self, base):
        return {name: value - base[name] for name, value in self.holdings().items()
                if value > base[name]}

    def resident_megabytes(self):
        pages = int((self.process / "statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGESIZE") / MEGABYTE


def medians_of_parts(samples, parts):
    size = len(samples) // parts
    return [statistics.median(samples[i * size:(i + 1) * size]) for i in range(parts)]
