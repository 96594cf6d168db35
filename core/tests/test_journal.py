from bea.testing import harness


async def test_reading_finds_text_and_names_in_any_letter_case():
    async with harness() as her:
        for text, author in (("Crème brûlée", "ana"), ("2*2 [sure]?", "Ängel")):
            await her.hear(text, author)
        for sought, count in {"CRÈME B": 1, "ängel": 1, "*": 1, "?": 1, "[SURE]": 1, "r": 2, "cr?me": 0}.items():
            assert len(await her.host.journal.read(types=["perception"], containing=sought)) == count, sought
