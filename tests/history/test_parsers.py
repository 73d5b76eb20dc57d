import pytest

from tests.history import parsers


@pytest.mark.parametrize("name", parsers.SEEDS)
def test_the_fuzzers_seeds(name):
    getattr(parsers, name)(parsers.SEEDS[name].encode())


@pytest.mark.parametrize("date", ["", "-1", "²", "9" * 5000], ids=len)
def test_any_date_is_read(date):
    parsers.log(f"\0An Author\0a@example.com\0{date}\0Fix it".encode())
