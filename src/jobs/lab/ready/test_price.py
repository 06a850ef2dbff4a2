import pytest
from railfare import Ticket, price

# Age, zones, kind, hour, railcard and bicycles.
Journey = tuple[int, int, str, int, bool, int]


@pytest.mark.parametrize(
    ("journey", "cents", "notes"),
    [
        ((30, 1, "single", 12, False, 0), 180, []),
        ((30, 2, "single", 0, False, 0), 250, []),
        ((30, 4, "single", 23, False, 0), 390, []),
        ((30, 5, "single", 12, False, 0), 430, []),
        ((30, 8, "SINGLE", 12, False, 0), 550, []),
        ((30, 1, "return", 12, False, 0), 325, []),
        ((30, 3, "return", 12, False, 0), 580, []),
        ((30, 8, "return", 12, False, 0), 990, []),
        ((30, 8, "week", 12, False, 0), 4400, []),
        ((30, 3, "single", 6, False, 0), 320, []),
        ((30, 3, "single", 7, False, 0), 400, ["peak"]),
        ((30, 3, "single", 8, False, 0), 400, ["peak"]),
        ((30, 3, "single", 9, False, 0), 400, ["peak"]),
        ((30, 3, "single", 10, False, 0), 320, []),
        ((30, 3, "single", 15, False, 0), 320, []),
        ((30, 3, "single", 16, False, 0), 400, ["peak"]),
        ((30, 3, "single", 17, False, 0), 400, ["peak"]),
        ((30, 3, "single", 18, False, 0), 400, ["peak"]),
        ((30, 3, "single", 19, False, 0), 320, []),
        ((30, 3, "week", 8, False, 1), 3160, []),
        ((0, 8, "week", 12, False, 0), 0, ["infant"]),
        ((4, 8, "week", 12, False, 0), 0, ["infant"]),
        ((5, 8, "week", 12, False, 0), 2200, ["child"]),
        ((15, 8, "week", 12, False, 0), 2200, ["child"]),
        ((16, 8, "week", 12, False, 0), 4400, []),
        ((64, 8, "week", 12, False, 0), 4400, []),
        ((65, 8, "week", 12, False, 0), 2640, ["senior"]),
        ((120, 8, "week", 12, False, 0), 2640, ["senior"]),
        ((65, 3, "single", 8, False, 0), 400, ["peak"]),
        ((65, 3, "single", 8, True, 0), 280, ["peak", "railcard"]),
        ((65, 3, "single", 12, True, 0), 195, ["senior"]),
        ((15, 3, "single", 12, True, 0), 160, ["child"]),
        ((30, 8, "return", 12, True, 0), 695, ["railcard"]),
        ((30, 3, "week", 12, True, 0), 2560, []),
        ((30, 6, "return", 8, False, 0), 1000, ["peak", "capped"]),
        ((30, 8, "return", 8, False, 0), 1000, ["peak", "capped"]),
        ((30, 5, "return", 8, False, 0), 970, ["peak"]),
        ((30, 1, "single", 12, False, 1), 300, []),
        ((30, 1, "return", 12, False, 2), 805, []),
        ((4, 1, "week", 12, False, 2), 1200, ["infant"]),
    ],
)
def test_a_journey_has_its_price_and_notes(journey: Journey, cents: int, notes: list[str]) -> None:
    assert price(*journey) == Ticket(cents, notes)


@pytest.mark.parametrize(
    "journey",
    [
        (-1, 1, "single", 12, False, 0),
        (121, 1, "single", 12, False, 0),
        (30, 0, "single", 12, False, 0),
        (30, 9, "single", 12, False, 0),
        (30, 1, "single", -1, False, 0),
        (30, 1, "single", 24, False, 0),
        (30, 1, "single", 12, False, -1),
        (30, 1, "single", 12, False, 3),
        (30, 1, "month", 12, False, 0),
        (30, 1, "single", 8, False, 1),
    ],
)
def test_a_wrong_journey_is_refused(journey: Journey) -> None:
    with pytest.raises(ValueError):
        price(*journey)
