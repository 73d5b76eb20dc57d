"""Words that programmers use for one thing. Whoever asks why seldom has the words of whoever made the change."""

from functools import lru_cache

from postil.search.analysis import stem

FILLERS = frozenset(
    """about above across actually after again against ahead all already also always another anymore
    anything arent around away back before between both carry code come directly down during each either
    else enough even ever every everything few get gets give given go going gone got higher however
    inside instead itself just later least less let like longer look made make many may might more most
    much must need never no not nothing now off once one only ordinary other out over own put rather
    really reason right same say several someone something sometimes special still take tell themselves
    theres thing through together too turned two under until up use used using very want wasnt way well
    werent whether while whole within without wont yet""".split()
)
"""These are rare in commit messages, but say little of a question's subject."""

_GROUPS = """
allow permit accept tolerate; reject refuse deny forbid disallow block; remove drop delete discard strip
keep kept retain preserve; skip ignore omit exclude bypass; stop abort bail cancel halt; avoid prevent
add introduce; create generate build produce; change modify modification update edit; replace switch swap
check validate validation verify; clear reset unset; free release cleanup clean; close disconnect shutdown
start startup launch begin; init initialize initialise setup; send sent transmit; receive read consume drain
fetch download retrieve; save store persist; show shown display print render; hide hidden suppress
return answer respond response reply; call invoke; run execute; wait sleep delay; retry repeat; copy clone duplicate
fail failure error; crash panic segfault; hang deadlock freeze stall stuck; wrong incorrect invalid bad
slow slower expensive costly; fast faster quick quickly speed performance perf optimize optimization
empty blank; missing absent lack; null nil none; big large huge long oversized overlong; small tiny short
limit cap maximum max bound; truncate cut trim shorten; size length; count total number
directory folder dir; filename path; option flag switch; setting config configuration; parameter param argument arg
function method routine; macro define; constant literal; variable var; field member attribute property
library dependency package crate module lib; version release; old older legacy outdated obsolete deprecated
documentation docs doc help manual; example sample; rewrite rework refactor; rename name; test spec
url address uri link; endpoint route handler; listener callback handler hook; server host; connection conn socket
auth authentication login signin; password credential secret; permission privilege access; certificate cert
database db sql; query select; cache memoize; lock mutex; thread worker; parallel concurrent; async asynchronous
pattern regex regexp; rule pattern glob; search find lookup; result output match; sort order; filter predicate
escape quote sanitize; encode encoding charset; whitespace space; newline linebreak; string text; list array slice
entry item article post record row; page paginate pagination paging; menu navigation nav; image picture icon
html markup tag; css style stylesheet; mobile phone android ios; mac macos osx darwin apple; windows win32
log logging trace; warning warn; timeout expire deadline; time date timestamp; parent ancestor; child nested
disable off; enable activate; default fallback; require need mandatory; detect recognize guess; convert transform
revert undo rollback restore; raise increase bump enlarge grow; lower reduce decrease shrink; upgrade update bump
lazy defer delay postpone; repeated duplicate dedup deduplicate redundant; split separate extract; merge combine join
share reuse singleton; allocate allocation alloc malloc preallocate; executable binary exe; compile build built
walk traverse traversal iterate; probe detect sniff; finish complete done; caution warn; reword wording clarify
restructure reorganize refactor tidy; language locale translation; capital uppercase; letter character char
integer int number numeric; account user; helper function utility; write written wrote; throw thrown; hold held
"""


@lru_cache(1000)
def synonyms_of(root: str) -> tuple[str, ...]:
    """Return the stems that may stand for a stem."""
    # A stem starts as its word does, which spares stemming most groups.
    groups = (each.split() for each in _GROUPS.replace("\n", ";").split(";") if root[:3] in each)
    own = (
        group for group in groups if any(each.startswith(root[:3]) and stem(each) == root for each in group)
    )
    return tuple(dict.fromkeys(found for group in own for each in group if (found := stem(each)) != root))
