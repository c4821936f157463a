"""Words beyond English, Portuguese and Chinese."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cmem.search import inflections

# A sentence, a query, and the word of the sentence that it stands for.
CASES = [
    ("Почини миграцию базы", "миграции", "миграцию"),
    ("Обнови pytest: новый отчёт", "отчетов", "отчёт"),
    ("Die Rechnungen werden doppelt verschickt", "Rechnung", "Rechnungen"),
    ("Größere Häuser fehlen", "Haus", "Häuser"),
    ("Les journaux sont effacés", "journal", "journaux"),
    ("Los pedidos llegaron tarde", "llegar", "llegaron"),
    ("Gli ordini vengono spediti", "spedire", "spediti"),
    ("De betalingen worden niet verwerkt", "betaling", "betalingen"),
    ("Beställningarna syns inte", "beställning", "Beställningarna"),
    ("Kunderne kan ikke logge ind", "kunde", "Kunderne"),
    ("Hvorfor mangler varslene", "varsler", "varslene"),
    ("Laskut lähetetään kahdesti", "laskun", "Laskut"),
    ("A számlák kétszer mennek ki", "számlát", "számlák"),
    ("Comenzile nu sunt trimise", "comenzilor", "Comenzile"),
    ("اُكْتُبْ الرسالة", "اكتب", "اُكْتُبْ"),
    ("أرسل التقارير للمدير", "تقرير", "التقارير"),
    ("שָׁלוֹם עולם", "שלום", "שָׁלוֹם"),
    ("किताब वाला पेज ठीक करो।", "किताब", "किताब"),
    ("बातें कुछ बाकी तो", "बाकी", "बाकी"),
    ("แก้ไขระบบชำระเงินให้รองรับstripe", "ชำระเงิน", "ชำระเงิน"),
    ("เปลี่ยนสีปุ่ม", "สี", "สี"),
]


def test_a_word_finds_only_its_own_sentence_and_is_highlighted(shop):
    for number, (sentence, _, _) in enumerate(CASES):
        shop.say((sentence, "OK"), session=str(number))
    found = [
        [(hit.source, *(hit.snippet[start:end] for start, end in hit.highlights)) for hit in shop.search(query)]
        for _, query, _ in CASES
    ]
    assert found == [[(str(number), word)] for number, (_, _, word) in enumerate(CASES)]
    for phrase, number in {"ระบบชำระ": 19, "किताब वाला": 17, "اكتب الرسالة": 14}.items():
        assert shop.found(f'"{phrase}"') == [(str(number), 1)]


def test_a_prompt_keeps_its_language_beside_a_reply_in_another(shop):
    shop.say(("Warum fehlen die Rechnungen?", "The job that was to send them is off.\n" * 20))
    assert shop.found("Rechnung") == [("s1", 1)]


@pytest.mark.parametrize(
    "text",
    [
        "Ask Müller if the café is open",
        "A configuração é única",
        "var el = os.min(x)\nlet den = 2",
        "修复 résumé 泄漏",
        "See the file:\nMIT License",
    ],
)
def test_english_portuguese_and_code_get_no_other_stems(text):
    assert inflections.stems(text) == []


@given(st.text("aeinrstuyäöéőâîșаеийнстьяالتمنويه ", max_size=40))
def test_no_word_breaks_a_stemmer(text):
    for language in ("ar", "da", "de", "es", "fi", "fr", "hu", "it", "nl", "no", "ro", "ru", "sv"):
        assert all(len(term) > 3 for term in inflections.stems_in(text, language))
