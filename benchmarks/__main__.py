import importlib
import pkgutil
import sys

import benchmarks

for name in sys.argv[1:] or [m.name for m in pkgutil.iter_modules(benchmarks.__path__) if m.name[0] != "_"]:
    print(f"== {name}", flush=True)
    importlib.import_module(f"benchmarks.{name}").main()
