"""Telephone numbers, which people and programs spell in many ways.

A number is *held* in a post or *sought* by a user, and the two share a key if they can be one
number. Numbers with different country codes never do. A leading zero goes only with the countries
that dial one. Collections store hashes of the sought keys, so a held number keeps every key that
it has ever had.

    Held               Its keys                      Sought             Its keys
    +44 7700 900123    +447700900123 ~770… 0770…     +44 7700 900123    +447700900123 #770…
    +1 770 090 0123    +17700900123 ~770…            +1 770 090 0123    +17700900123 =770…
    07700 900123       #770…                         07700 900123       #770… 0770…
    7700900123         #770… =770…                   7700900123         #770… ~770…
"""

import re
from typing import NamedTuple

#: How a phone number starts or is grouped, and a ticket's or an account's number is not.
SPELT_NUMBER = r"(?:\+|\(|\b0)\d[\d ().-]{5,20}\d|\b\d{3}[-. ]\d{3}[-. ]\d{4}\b"

_NUMBER = re.compile(r"(?:(?:tel|sms|whatsapp):)?[ (]*(\+?)([\d\s()./‐‑–-]+)(?:@[a-z.]+)?")


class _Reading(NamedTuple):
    is_international: bool
    digits: str  # without the country's code, and without leading zeros
    has_zero: bool  # as it is spelt or, with a code, as that country dials it


def held_keys(text: str) -> list[str]:
    """The keys of a number in a post; none if ``text`` is no number."""
    keys, readings = _read(text)
    for is_international, digits, has_zero in readings:
        if is_international:
            keys += [f"~{digits}", *([f"0{digits}"] if has_zero else [])]
        else:
            keys += [f"#{digits}", *([] if has_zero else [f"={digits}"])]
    return keys


def sought_keys(text: str) -> list[str]:
    """The keys of every spelling of a number; none if ``text`` is no number."""
    keys, readings = _read(text)
    for is_international, digits, has_zero in readings:
        if is_international:
            keys += [f"#{digits}" if has_zero else f"={digits}"]
        else:
            keys += [f"#{digits}", f"0{digits}" if has_zero else f"~{digits}"]
    return keys


def _read(text: str) -> tuple[list[str], list[_Reading]]:
    """The key of the whole number, if it may have a country's code, and its national readings.

    Gateways and spreadsheets drop the plus sign. Without it, the first digits are split off only
    if they are the code of a country that has numbers of this length.
    """
    if not (number := _NUMBER.fullmatch(text)):
        return [], []
    spelt = "".join(str(int(each)) for each in number[2] if each.isdecimal())
    digits = spelt.lstrip("0")
    if not 7 <= len(digits) <= 15:
        return [], []
    has_code = bool(number[1]) or spelt.startswith("00")
    readings = [] if has_code else [_Reading(False, digits, digits != spelt)]
    if not has_code and (digits != spelt or len(digits) <= 10):
        return [], readings

    import phonenumbers

    known = phonenumbers.COUNTRY_CODE_TO_REGION_CODE
    code = next((digits[:size] for size in (1, 2) if int(digits[:size]) in known), digits[:3])
    rest = digits.removeprefix(code)
    if has_code or phonenumbers.is_possible_number(phonenumbers.PhoneNumber(int(code), int(rest))):
        region = phonenumbers.region_code_for_country_code(int(code))
        has_zero = rest.startswith("0") or phonenumbers.ndd_prefix_for_region(region, True) == "0"
        readings.append(_Reading(True, rest.lstrip("0"), has_zero))
    return [f"+{code}{rest.lstrip('0')}"], readings
