"""Finding the programs that Postil starts."""

import os

_SUFFIX = ".exe" * (os.name == "nt")
_WSL_FOLDERS = ("system32", "sysnative", "windowsapps")


def find_program(*names: str) -> str | None:
    """The first of them in an absolute entry of PATH, so that a cloned repository cannot supply its own."""
    folders, suffix = list(filter(os.path.isabs, os.get_exec_path())), _SUFFIX
    found = (path for name in names for path in _candidates(name, folders, suffix))
    return next((path for path in found if os.path.isfile(path) and os.access(path, os.X_OK)), None)


def _candidates(name: str, folders: list[str], suffix: str) -> list[str]:
    paths = [os.path.join(folder, name + suffix) for folder in folders]
    if not suffix or name not in ("bash", "sh"):
        return paths
    # Windows's own bash.exe starts WSL, which has other paths and programs. Git's lies in `bin`, beside its `cmd`.
    gits = [os.path.normpath(each) for each in folders if os.path.isfile(os.path.join(each, "git.exe"))]
    tops = [top for each in gits for top in (os.path.dirname(each), os.path.dirname(os.path.dirname(each)))]
    others = [each for each in paths if os.path.basename(os.path.dirname(each)).lower() not in _WSL_FOLDERS]
    return [*(os.path.join(top, "bin", name + suffix) for top in tops), *others]
