"""Telephone numbers, which people and programs spell in many ways.

A number is *held* in a post or *sought* by a user, and the two meet in a key if they can be one
number. Numbers with different country codes never meet; one without a code meets any country's.
"""

import re

#: A number that shows itself to be one, wherever it stands.
SPELT_NUMBER = r"(?:\+|\(|\b0)\d[\d ().-]{5,20}\d|\b\d{3}[-. ]\d{3}[-. ]\d{4}\b"

_NUMBER = re.compile(r"(?:(?:tel|sms|whatsapp):)?[ (]*(\+?)([\d\s()./‐‑–-]+)(?:@[a-z.]+)?")
#: ITU-T E.164: no code is the start of another, and those not listed have three digits.
_COUNTRY = re.compile(r"[17]|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|\d{3}")


def held_keys(text: str) -> list[str]:
    """The keys of a number in a post; none if ``text`` is no number."""
    return _keys(text, with_code=["+{code}{rest}", "~{rest}"], without=["#{rest}"])


def sought_keys(text: str) -> list[str]:
    """The keys of every spelling of a number; none if ``text`` is no number."""
    return _keys(text, with_code=["+{code}{rest}", "#{rest}"], without=["#{rest}", "~{rest}"])


def _keys(text: str, with_code: list[str], without: list[str]) -> list[str]:
    if not (number := _NUMBER.fullmatch(text)):
        return []
    spelt = "".join(str(int(each)) for each in number[2] if each.isdecimal())
    digits, keys = spelt.lstrip("0"), []
    if not 7 <= len(digits) <= 15:
        return []
    has_code = bool(number[1]) or spelt.startswith("00")
    if not has_code:
        keys += [form.format(rest=digits) for form in without]
    # Gateways and spreadsheets drop the plus sign.
    if (has_code or (len(digits) > 10 and digits == spelt)) and (code := _COUNTRY.match(digits)):
        rest = digits[code.end() :].lstrip("0")
        keys += [form.format(code=code[0], rest=rest) for form in with_code]
    return keys
