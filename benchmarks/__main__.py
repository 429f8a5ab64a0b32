import importlib
import pkgutil
import re
import sys
from pathlib import Path

HERE = Path(__file__).parent


def main() -> None:
    known = [module.name for module in pkgutil.iter_modules([str(HERE)]) if module.name[0] != "_"]
    for name in sys.argv[1:] or known:
        if name not in known:
            sys.exit(f"no benchmark {name!r}; choose from {', '.join(known)}")
        figures = importlib.import_module(f"benchmarks.{name}").measure()
        print(f"## {name}\n\n{figures}\n", flush=True)
        for page in (HERE.parent / "docs").glob("*.md"):
            parts = re.split(f"(?s)(?<=<!-- {name} -->).*?(?=<!-- /{name} -->)", page.read_text())
            if len(parts) > 1:
                page.write_text(f"\n{figures}\n".join(parts))


if __name__ == "__main__":
    main()
