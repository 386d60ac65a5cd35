"""Which answers are taken for those of a second try. `tests/office/test_defaults.py` drops a real connection."""

import pytest

from iris.page.connections import Connections


def exchange(connections, at_s, used, *, protocol="http/1.1", sent_s=None, first_try_ms=0, **headers):
    connections.begin("key", "http://desk.test/", at_s)
    timing = {"requestTime": sent_s or at_s, "dnsStart": first_try_ms, "sendStart": first_try_ms}
    twice = connections.answer(
        "key", {"connectionId": used, "protocol": protocol, "headers": headers, "timing": timing}
    )
    connections.end("key", at_s + 0.01)
    return twice


@pytest.mark.parametrize(
    ("page", "write", "twice"),
    [
        ({}, {"at_s": 11, "used": 1}, False),
        ({}, {"at_s": 11, "used": 2}, True),
        ({"Connection": "close"}, {"at_s": 11, "used": 2}, False),
        ({"protocol": "http/1.0"}, {"at_s": 11, "used": 2}, False),
        ({}, {"at_s": 40, "used": 2}, False),
        ({}, {"at_s": 40, "used": 2, "first_try_ms": 300}, True),
        ({"protocol": "h2"}, {"at_s": 11, "used": 2, "protocol": "h2"}, False),
        ({"protocol": "h2"}, {"at_s": 11, "used": 2, "protocol": "h2", "first_try_ms": 300}, True),
    ],
)
def test_an_answer_on_another_connection_than_the_ready_one_is_a_second_try(page, write, twice):
    connections = Connections()
    exchange(connections, 10, 1, **page)
    assert exchange(connections, **write) is twice


def test_a_server_that_closes_its_connections_is_not_taken_to_have_kept_one():
    connections = Connections()
    exchange(connections, 10, 1, Connection="close")
    exchange(connections, 10.5, 2)
    assert not exchange(connections, 11, 3)


def test_a_cached_picture_makes_no_connection_ready():
    connections = Connections()
    exchange(connections, 10, 1)
    exchange(connections, 10.5, 7, sent_s=3)
    assert not exchange(connections, 11, 1)


def test_connections_of_a_burst_are_in_no_known_order_if_the_page_was_slow_to_report_their_ends():
    connections = Connections()

    def answer(key, number, at_s):
        timing = {"requestTime": at_s, "receiveHeadersEnd": 20}
        return connections.answer(
            key, {"connectionId": number, "protocol": "http/1.1", "headers": {}, "timing": timing}
        )

    for key in "ab":
        connections.begin(key, "http://desk.test/", 10)
    answer("a", 1, 10), answer("b", 2, 10)
    connections.end("a", 10.1), connections.end("b", 10.6)
    connections.begin("save", "http://desk.test/", 11)
    assert not answer("save", 1, 11)


def test_a_burst_makes_no_ready_connection_unknown():
    connections = Connections()

    def answer(key, number, at_s):
        timing = {"requestTime": at_s, "receiveHeadersEnd": 20}
        response = {"connectionId": number, "protocol": "http/1.1", "headers": {}, "timing": timing}
        return connections.answer(key, response)

    for key in ("font", "style"):
        connections.begin(key, "http://desk.test/", 10)
    answer("font", 1, 10), connections.end("font", 10.1)
    answer("style", 2, 10), connections.end("style", 10.1)
    connections.begin("save", "http://desk.test/", 11)
    assert not answer("save", 1, 11)
