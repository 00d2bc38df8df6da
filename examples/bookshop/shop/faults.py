"""The planted faults, which README.md describes. All are off by default."""

import os


def _number(name: str) -> int:
    return int(os.environ.get(name) or 0)


N_PLUS_ONE = bool(_number("N_PLUS_ONE"))
DROP_INDEX = bool(_number("DROP_INDEX"))
CACHE_MISS = bool(_number("CACHE_MISS"))
GLOBAL_LOCK = bool(_number("GLOBAL_LOCK"))
EXTRA_WORK = _number("EXTRA_WORK")
