"""Word tables for comparing names. Outside them a changed word is simply not the same word."""

from __future__ import annotations

import re


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


COMPOUNDS = _words(
    """login logout logon logoff signin signout signup signon checkout checkin setup backup lookup email username
    filename hostname nickname firstname lastname postcode zipcode homepage website webpage wishlist watchlist
    dropdown popup timezone fullscreen todo wifi userid passphrase reenter resend barcode giftcard shutdown"""
)
NOUNS = _words(
    """account address alert application article attachment bookmark booking branch card career category cell change
    column comment condition contact cookie coupon customer deal detail developer device document download draft
    entry event faq favorite favourite feature field file filter folder form game group image integration invoice
    issue item job label language link list location member message movie note notification offer option order page
    partner payment permission photo plan policy post preference product profile project question record report
    repository request resource result review role row rule service setting solution store subscription tag task
    team template term ticket tool topic transaction update user video"""
)
FILLERS = _words("the your my our an this now please here")
# They point at what an action is done to, and leave the action as it is.
POINTING = _words("selected current")

_SAME = (
    ("login", "signin", "logon", "signon"),
    ("logout", "signout", "logoff"),
    ("signup", "register", "create account", "create an account", "create a account"),
    ("delete", "remove"),
    ("setting", "preference"),
    ("cart", "basket", "bag", "shopping cart"),
    ("email", "email address"),
    ("phone", "phone number", "telephone"),
    ("save", "save change"),
    ("next", "continue", "next step"),
    ("ok", "okay"),
    ("contact", "contact us"),
    ("about", "about us"),
    ("edit", "modify"),
    ("search", "find"),
    ("postcode", "zipcode", "postal code"),
    ("lastname", "surname"),
)
SYNONYMS = {phrase: group[0] for group in _SAME for phrase in group[1:]}
SYNONYM = re.compile(r"\b(?:" + "|".join(sorted(SYNONYMS, key=len, reverse=True)) + r")\b")

# Verbs close enough to heal when an id vouches for the element, and not otherwise.
AKIN = tuple(map(_words, ("save submit apply update confirm ok done", "submit send", "add create new", "search go")))
COUNTED = _words(
    "inbox cart basket bag unread spam trash archive sent all open closed active completed pending wishlist"
)

NEGATIONS = _words(
    """no not never don dont doesn without non undo stop except nicht kein keine ohne nein ne pas sans sin não sem
    senza niet geen nie не нет без 不 非 无 無 未 否"""
)
NEGATING_PREFIXES = ("un", "de", "dis", "in", "im", "non", "anti", "des", "dé", "dés", "ab", "ent", "не")
DIRECTIONS = _words("to from into then before after over")

# The words of one group exclude each other.
_EXCLUSIVE = """
    login logout signup; in out; on off; up down; yes no; left right; top bottom; next previous prev back; back forward;
    first last; firstname lastname; start end stop; play pause; pause resume; open close closed; show hide; more less
    fewer; expand collapse; enable disable; enabled disabled; accept reject decline deny; approve reject deny decline;
    allow block deny; grant revoke; add delete; import export; upload download; buy sell; deposit withdraw;
    credit debit; send receive; sent received; join leave; increase decrease; min max; minimum maximum; minimize
    maximize; ascending descending; asc desc; newest oldest; new old current; newer older; high low; highest lowest;
    above below; before after; from to; public private; include exclude; attach detach; undo redo; ok cancel;
    confirm cancel; keep discard; light dark; true false; billing shipping; source destination target; push pull;
    checkin checkout; daily weekly monthly yearly annual; available chosen; men women; personal business; read write;
    email phone password city postcode amount card company;
    test live production staging; ja nein; ein aus; weiter zurück; anmelden abmelden; öffnen schließen schliessen;
    annehmen ablehnen; oui non; suivant précédent; ouvrir fermer; accepter refuser; siguiente anterior; abrir cerrar;
    aceptar rechazar; 开 关; 開 閉; 上 下; 前 次; 买 卖; 入 出
"""
OPPOSITES: dict[str, frozenset[str]] = {}
for _group in map(_words, _EXCLUSIVE.split(";")):
    for _word in _group:
        OPPOSITES[_word] = OPPOSITES.get(_word, frozenset()) | (_group - {_word})

DESTRUCTIVE = _words(
    """delete remove erase destroy discard purge wipe drop clear reset revoke terminate cancel deactivate permanently
    forever force overwrite trash löschen entfernen supprimer effacer eliminar borrar excluir elimina verwijderen
    удалить 删 削 삭제"""
)
COMMITTING = _words("pay buy purchase publish send transfer deploy merge charge refund")
ACTIONS = (
    DESTRUCTIVE
    | COMMITTING
    | _words(
        """save submit apply add create edit copy move rename archive restore approve reject accept decline choose
        select run restart close open next export import upload print share preview duplicate mark block allow
        login logout signup exit quit install subscribe follow"""
    )
)
SCOPES = _words(
    """all every everything everyone everywhere entire other others another only as draft later template alle tout
    tous todos"""
)

STATUSES = _words(
    """active inactive pending approved rejected declined denied open opened closed done new draft published archived
    paid unpaid overdue due refunded shipped delivered packed dispatched returned cancelled canceled failed passed
    running queued stopped paused started complete completed processing progress in on off hold waiting awaiting review
    approval payment enabled disabled online offline away idle busy ready resolved blocked suspended invited expired
    read unread sent yes no true false success error ok stock out of low sold confirmed scheduled merged verified
    unverified locked unlocked transit not accepted submitted received"""
)
TIME_WORDS = _words(
    """jan feb mar apr may jun jul aug sep sept oct nov dec january february march april june july august september
    october november december mon tue wed thu fri sat sun monday tuesday wednesday thursday friday saturday sunday am
    pm a p m an at on in utc gmt t z st nd rd th s h d ago just now today yesterday tomorrow last seen updated edited
    second seconds sec min mins minute minutes hour hours day days week weeks month months year years noon midnight"""
)
