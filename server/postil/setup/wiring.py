"""Adding Postil to an agent's project config, and taking it out again. All else in a file stays as it is."""

import contextlib
import difflib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from postil.markdown.encoding import decode
from postil.model import limits
from postil.model.errors import Refused
from postil.setup import installation, jsonc, toml
from postil.setup.agents import AGENTS, Setting, command_of, upgraded
from postil.store import files
from postil.store.home import Home, digest

_SHARING = ("claude", "copilot")
"""Both read `.mcp.json`."""


class Change(NamedTuple):
    """A config file's bytes before and after. None stands for a file that is not there."""

    path: str
    before: bytes | None
    after: bytes | None

    @property
    def diff(self) -> str:
        old, new = (decode(each or b"").text.splitlines() for each in (self.before, self.after))
        old_name, new_name = (
            self.path if each is not None else "/dev/null" for each in (self.before, self.after)
        )
        return "\n".join(difflib.unified_diff(old, new, old_name, new_name, lineterm="", n=2))


class Wiring:
    def __init__(self, root: Path, home: Home, agent: str) -> None:
        self._root, self._home, self._agent = root, home, agent
        self.settings = AGENTS[agent].settings(installation.command_line())
        self._paths = [*dict.fromkeys(each.file for each in self.settings)]

    def present(self, setting: Setting) -> Any:
        """Postil's entry as the file has it, or None. Raises Refused if the file cannot be read."""
        with _understood(setting.file):
            return _entry(setting, decode(self._read(setting.file) or b"").text)[1]

    def outdated(self, path: str) -> dict[str, str]:
        """Return the file's commands that can still fail an agent's call, each with its replacement."""
        hooks = (self.present(each) for each in self.settings if each.file == path and each.is_hook)
        return {old: new for hook in hooks for old, new in upgraded(hook).items()}

    def clash(self) -> str | None:
        """A warning, where this agent and another read one file."""
        sharing = (Wiring(self._root, self._home, each) for each in _SHARING)
        if self._agent not in _SHARING or not all(each._is_set_up() for each in sharing):
            return None
        return (
            "Copilot's CLI prefers .mcp.json to .github/mcp.json, so it calls Postil as `claude`. "
            "Under governance, its tools see what `claude` may."
        )

    def _is_set_up(self) -> bool:
        with contextlib.suppress(Refused):
            return self.present(self.settings[0]) is not None
        return False

    def add(self, *, dry_run: bool = False) -> list[Change]:
        """An entry that is there already stays, as someone may have tuned it."""
        # A file that holds a part of Postil already is no state to go back to.
        fresh = [path for path in self._paths if not self._settings(path, present=True)]
        changes = self._apply([self._added(path) for path in self._paths], dry_run)
        for path, before, after in (each for each in changes if each.path in fresh and not dry_run):
            kept = {"before": None if before is None else before.hex(), "after": digest((after or b"").hex())}
            with contextlib.suppress(OSError, Refused):  # Undoing works without it, if less exactly.
                files.private_folder(self._receipt(path).parent)
                files.replace(self._receipt(path), json.dumps(kept).encode())
        return changes

    def undo(self, *, dry_run: bool = False) -> list[Change]:
        return self._apply([self._removed(path) for path in self._paths], dry_run)

    def _settings(self, path: str, *, present: bool) -> list[Setting]:
        own = (each for each in self.settings if each.file == path)
        return [each for each in own if (self.present(each) is not None) == present]

    def _added(self, path: str) -> Change:
        before, missing = self._read(path), self._settings(path, present=False)
        old = decode(before or b"")
        text = old.text if old.text.strip() else missing[0].blank
        for command, new in self.outdated(path).items():
            for is_ascii in (True, False):
                text = text.replace(json.dumps(command, ensure_ascii=is_ascii), json.dumps(new))
        with _understood(path):
            for each in missing:
                text = _editor(path).add(text, [*each.place, *([0] if each.is_hook else [])], each.value)
        return Change(path, before, before if text == old.text else old.encode(text))

    def _removed(self, path: str) -> Change:
        before, present = self._read(path), self._settings(path, present=True)
        if before is None or not present:
            return Change(path, before, before)
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            kept = json.loads(self._receipt(path).read_bytes())
            if kept["after"] == digest(before.hex()):
                return Change(path, before, None if kept["before"] is None else bytes.fromhex(kept["before"]))
        old = decode(before)
        text = old.text
        with _understood(path):
            for each in present:
                while (place := _entry(each, text)[0]) is not None:
                    text = _editor(path).remove(text, place)
        empty = "".join(text.split()) == "".join(present[0].blank.split())
        return Change(path, before, None if empty else old.encode(text))

    def _apply(self, changes: list[Change], dry_run: bool) -> list[Change]:
        """Every file has been understood by now, so one that is broken stops all."""
        changes = [each for each in changes if each.before != each.after]
        for path, _, after in () if dry_run else changes:
            file = self._file(path)
            with files.writing(file):
                if after is None:
                    file.unlink()
                    with contextlib.suppress(OSError):
                        for folder in Path(path).parents[:-1]:
                            (self._root / folder).rmdir()
                    continue
                file.parent.mkdir(parents=True, exist_ok=True)
                files.replace(file, after)
        return changes

    def _receipt(self, path: str) -> Path:
        """The file as it was before Postil was added, so that undoing restores it byte for byte."""
        return self._home.data / "setup" / f"{digest(self._root / path)}.json"

    def _file(self, path: str) -> Path:
        file = files.inside(self._root, path)
        if file is None or ".git" in file.relative_to(self._root).parts or file.suffix != Path(path).suffix:
            raise Refused(
                f"{path} is a link that leads away from the workspace's config. Replace it with a file."
            )
        return file

    def _read(self, path: str) -> bytes | None:
        try:
            data = files.read_bytes(self._file(path), limits.MEMORY_BYTES)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise Refused(f"{path} cannot be read: {error.strerror}. Mend or remove it.") from None
        if decode(data).lossy:
            raise Refused(f"{path} holds bytes that are not text. Save it as UTF-8.")
        return data


class _Editor(Protocol):
    def load(self, text: str) -> Any: ...
    def add(self, text: str, place: jsonc.Place, value: Any) -> str: ...
    def remove(self, text: str, place: jsonc.Place) -> str: ...


def _editor(path: str) -> _Editor:
    if path.endswith(".toml"):
        return toml
    return jsonc


@contextlib.contextmanager
def _understood(path: str) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        raise Refused(f"{path}:{error.lineno}: {error.msg}. Correct it; nothing was changed.") from None
    except (ValueError, TypeError, RecursionError, toml.Unreadable) as error:
        raise Refused(f"{path}: {error}. Correct it; nothing was changed.") from None


def _entry(setting: Setting, text: str) -> tuple[list[str | int] | None, Any]:
    """Return where Postil's entry is in a config, and its value."""
    value = _editor(setting.file).load(text) if text.strip() else None
    for key in setting.place:
        value = value.get(key) if isinstance(value, dict) else None
    if not setting.is_hook:
        return (None if value is None else [*setting.place]), value
    wanted = command_of(setting.value)
    for number, item in enumerate(value if isinstance(value, list) else ()):
        # Someone may have put a hook of their own into the same group.
        group = item.get("hooks") if isinstance(item, dict) else None
        for inner, hook in enumerate(group if isinstance(group, list) and len(group) > 1 else ()):
            if command_of(hook) == wanted:
                return [*setting.place, number, "hooks", inner], hook
        if command_of(item) == wanted:
            return [*setting.place, number], item
    return None, None
