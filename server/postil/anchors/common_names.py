"""Which names say something by themselves, and which every program uses."""

import builtins
import io
import re
from pathlib import Path

_LIBRARY_NAMES = """
abort addall addeventlistener all any append apply arraylist as_mut as_ref as_str assign async at await begin bind
bytes call cancel cap catch charat clear clearinterval cleartimeout clone close collect compareto concat connect
console contains containskey context copy count create data debug default delete dispose done drop each emit empty end
endswith entries equals erase err error every exec execute exit expect fatal fetch fill filter finally find findindex
first flatmap flush fmt foreach format free from get getclass gethashcode gettype has hash hashcode hashmap
hasownproperty includes indexof info init initialize insert inspect into is_empty isarray isempty iter join keys last
length load lock log main make malloc map match memcpy message name new next now of off ok on open parse parseint pop
preventdefault print printf println push push_back put puts read reduce reject remove replace require reset resolve
reverse run scan select send set setinterval settimeout shift size size_t slice some sort splice split start
startswith stop string stringbuilder stringify substring swap test then to_a to_h to_i to_s to_string toarray tolist
tolowercase tostring touppercase trim unlock unwrap update useeffect usestate value valueof values wait warn write
"""
_BUILT_IN = frozenset(
    {name.lower() for each in (builtins, str, list, dict, set, io.TextIOWrapper, Path) for name in dir(each)}
    | set(_LIBRARY_NAMES.split())
)


def is_built_in(name: str) -> bool:
    """Say whether a name belongs to a language, or to the part of its library that all code calls."""
    return name.lower() in _BUILT_IN


def is_distinctive(name: str) -> bool:
    """Made of several words, as `retry_after` and `TokenStore` are, or a code like `E1101`."""
    is_compound = re.search(r"[^\W_]_+[^\W_]|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}|^[A-Z]+\d{3}", name)
    return bool(is_compound) and len(name) > 4 and not is_built_in(name)
