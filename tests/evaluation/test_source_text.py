import pytest

from iris.errors import IrisError
from iris.evaluation.fetch import Page
from iris.evaluation.source_text import readable


def text(body, charset=None):
    return readable(Page("https://a.example/", 200, "text/html", charset, body))


def test_a_source_is_read_in_the_encoding_that_it_states_and_in_no_other():
    assert text("Łódź".encode("cp1250"), "cp1250") == text("<meta charset=cp1250>Łódź".encode("cp1250")) == "Łódź"
    assert text("Łódź".encode("utf-16"), "cp1252") == text("Łódź".encode()) == "Łódź"
    with pytest.raises(IrisError, match="cannot be read as utf-8"):
        text("Łódź".encode("cp1250"))


def test_markup_is_parsed_so_that_an_attribute_is_never_text():
    assert text(b'<p title="a > b">Th<b>re</b>e<template><p>No</p></template><p>R&amp;D') == "Three R&D"


@pytest.mark.parametrize("unfinished", [b"<a ", b"<!--", b"</", b"<?", b'<a b="'])
def test_endless_unfinished_markup_leaves_the_text_before_it(unfinished):
    assert text(b"Start " + unfinished * 100_000).startswith("Start")
