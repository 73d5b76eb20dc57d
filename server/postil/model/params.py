"""A playbook's inputs. They reach commands as environment variables, and must not change what runs."""

import re
from collections.abc import Collection, Mapping

from postil.model.errors import BadCall
from postil.model.escape import visible
from postil.model.memory import Memory, Param

# Names that shells, loaders, interpreters and common tools obey. Case does not count: zsh ties `path`
# to PATH, and Windows knows no difference.
_OBEYED = r"""(?ix)
    [a-z0-9]*PATH | PATHEXT | (?-i:(?!env$))ENV | IFS | HOME | SHELL | (?:OLD)?PWD | COMSPEC | SYSTEMROOT | WINDIR
    | USERPROFILE | (?:LOCAL)?APPDATA | TE?MP(?:DIR)? | PS[0-4] | R?PROMPT\d? | ZDOTDIR | (?:READ)?NULLCMD
    | GLOBIGNORE | HISTFILE | TERMINFO | TERMCAP | CC | CXX | CPP | AR | LD | MAKE | MAKEFILES | VISUAL | BROWSER
    | (?:LD|DYLD|BASH|ZSH|XDG|POSTIL|NPM_CONFIG|YARN|PIP|UV|CARGO|BUNDLE|GEM|LUA|OPENSSL|SSL|SUDO|GLIBC|GCONV
        |DOTNET|CORECLR|COR|ANSIBLE|TF_CLI|RSYNC|PHP_INI|HELM_PLUGIN)_\w*(?<!_VERSION)
    | GIT_(?!(?:SHA|REF|TAG|BRANCH|COMMIT|REMOTE|REPO|URL)$)\w* | (?:PYTHON|PERL|RUBY|LESS|RUSTC)(?!_VERSION$)\w*
    | NODE_(?:PATH|EXTRA_CA_CERTS|TLS_\w*) | GO(?:ROOT|ENV|PROXY|TOOLCHAIN) | (?:HTTPS?|FTP|ALL)_PROXY
    | (?:KUBE|DOCKER_|AWS_)CONFIG(?:_FILE)? | HELM_PLUGINS | KUBECTL_EXTERNAL_DIFF | (?:INPUT|WGET|PSQL)RC
    | \w*(?:OPTS|_OPTIONS|PAGER|EDITOR|ASKPASS|_COMMAND|_HOME|_CA_BUNDLE|_PRELOAD|_SHELL) | \w*[a-z]FLAGS
"""
_SECRET = r"(?i)secret|passw|passphrase|token|credential|(?:api|access|private)_?key|(?:^|_)pass$"


def fault(param: Param) -> str | None:
    """Why a playbook may not have this param, with the remedy."""
    name = param.name[:100]
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,99}", param.name):
        return f"The param `{name}` cannot be an environment variable. Use letters, digits and underscores."
    if re.fullmatch(_OBEYED, name):
        return f"The param `{name}` would change which programs run, or how. Give it another name."
    if _is_live(param.default or ""):
        return f"The default of `{name}` holds a command substitution or a control character. Use plain text."
    return None


def is_secret(name: str) -> bool:
    """Whether its value should stay off the screen and the disk."""
    return bool(re.search(_SECRET, name))


def with_defaults(
    playbook: Memory, given: Mapping[str, str], withheld: Collection[str] = ()
) -> dict[str, str]:
    """A value for each param, from `given` or its default. One that is `withheld` and not given stays out."""
    names = [each.name for each in playbook.params]
    if unknown := given.keys() - set(names):
        raise BadCall(
            f"{playbook.path} has no param '{min(unknown)}'. It takes {', '.join(names) or 'none'}."
        )
    values = {}
    for param in (each for each in playbook.params if each.name in given or each.name not in withheld):
        value = given.get(param.name, param.default)
        if value is None:
            raise BadCall(f"{playbook.path} needs a value for {param.name}. Give one to start the run.")
        values[param.name] = checked(param.name, str(value), required=param.default is None)
    return values


def checked(name: str, value: str, required: bool) -> str:
    """Return a value that was typed for a param or a variable. Raises BadCall if it will not do."""
    if required and not value.strip():
        raise BadCall(f"{name} is required, and cannot be empty. Give it a value.")
    if not _is_plain(value):
        raise BadCall(f"The value of {name} holds a control character. Give one line of text.")
    return value


def _is_plain(value: str) -> bool:
    return visible(value) == value and "\n" not in value


def _is_live(default: str) -> bool:
    """Bash runs the substitution in `a[$(x)]` when a command does arithmetic with the variable."""
    return not _is_plain(default) or any(mark in default for mark in ("$(", "${", "`", "<(", ">("))
