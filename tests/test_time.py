import pytest

from anamnesis.dates import stated_date, with_resolved_dates, without_resolved_dates
from tests.helpers import day, line, texts, write_lines

SAID = day("2024-06-05T15:00")  # A Wednesday.


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I lived in Oslo until 2019", ("until", "2019-01-01", "2020-01-01")),
        ("I was at Acme from 2015 to March 2018", ("until", "2018-03-01", "2018-04-01")),
        ("Vegan since 3 May 2021", ("since", "2021-05-03", "2021-05-04")),
        ("We married on December 31, 2020", ("in", "2020-12-31", "2021-01-01")),
        ("I moved to Ghent two years ago", ("in", "2022-01-01", "2023-01-01")),
        ("sold it 7 months ago", ("in", "2023-11-01", "2023-12-01")),
        ("I quit last week", ("in", "2024-05-27", "2024-06-03")),
        ("We met last October", ("in", "2023-10-01", "2023-11-01")),
        ("on statins since march", ("since", "2024-03-01", "2024-04-01")),
        ("on statins since september", ("since", "2023-09-01", "2023-10-01")),
        ("I started there in November", ("in", "2023-11-01", "2023-12-01")),
        ("I was on nights until last month", ("until", "2024-05-01", "2024-06-01")),
        ("I retire in 2031", ("due", "2031-01-01", "2032-01-01")),
        ("I'm flying to Oslo on 10 November 2024", ("due", "2024-11-10", "2024-11-11")),
        ("I'm moving in February", ("due", "2025-02-01", "2025-03-01")),
        ("driving test aug 3rd", ("due", "2024-08-03", "2024-08-04")),
        ("My viva is tomorrow", ("due", "2024-06-06", "2024-06-07")),
        ("I'm running a marathon in 3 months", ("due", "2024-09-01", "2024-10-01")),
        ("We're going to Crete this month", ("due", "2024-06-01", "2024-07-01")),
        ("My lease runs until 2024", None),
        ("I drive a 2012 Civic", None),
        ("I moved on 31 February 2020", None),
        ("I learned Dutch in six months", None),
        ("My birthday is 3 August", None),
        ("I go skiing every year in January", None),
        ("It is my last year at school", None),
        ("I may go vegan", None),
        ("I have 2 marketing clients since the market in 2020", ("in", "2020-01-01", "2021-01-01")),
    ],
)
def test_stated_dates(text, expected):
    found = stated_date(text, SAID)
    assert expected == (found and (found.kind, str(found.start.date()), str(found.end.date())))


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("I moved here two years ago", "I moved here two years ago (2022)"),
        ("Vegan since May, for my heart", "Vegan since May (2024-05), for my heart"),
        ("I quit last week", "I quit last week (week of 2024-05-27)"),
        ("We adopted her yesterday", "We adopted her yesterday (2024-06-04)"),
        ("I moved in May 2020", "I moved in May 2020"),
        ("I moved on 3 May 2020", "I moved on 3 May 2020"),
        ("My wife is called April", "My wife is called April"),
        ("I have lived here for two years", "I have lived here for two years"),
    ],
)
def test_a_relative_date_is_shown_resolved_and_only_once(text, shown):
    assert with_resolved_dates(text, SAID) == with_resolved_dates(shown, SAID) == shown
    assert without_resolved_dates(shown) == text


def test_a_belief_holds_from_the_date_that_it_names(local):
    local.add_message("I moved to Ghent two years ago.", at="2023-04-13")
    assert texts(local.beliefs(as_of="2022-06")) == ["I moved to Ghent two years ago (2021)"]
    assert local.beliefs(as_of="2020") == []


def test_a_plan_is_shown_as_past_after_its_day(memory):
    plan = memory.remember("I'm flying to Oslo on 10 November 2024", at="2024-10-01")
    assert (plan.due.date(), plan.valid_from) == (day("2024-11-10").date(), day("2024-10-01"))
    assert "past: it was due by 2024-11-10" in memory.recall("Pack for my upcoming trip").text
    assert memory.review().stale == []


def test_the_same_words_on_another_day_are_another_plan(local):
    for said in ("2024-01-10", "2024-08-10"):
        local.remember("I'm flying to Oslo tomorrow", at=said)
    assert [str(each.due.date()) for each in local.beliefs()] == ["2024-01-11", "2024-08-11"]


def test_a_plan_does_not_end_what_is_true_now(local):
    home = local.remember("I live in Oslo", at="2024-01-01")
    local.remember("I'm moving to Porto in March 2025", at="2024-10-01")
    assert local.why(home.id).belief.valid_to is None


def test_a_message_dated_in_the_future_is_reported_and_gives_way(memory, tmp_path):
    path = write_lines(tmp_path / "h.jsonl", [line("I live in Oslo.", at="2052-03-01")])
    assert "dated in the future (2052)" in memory.import_history(path).problems[0]
    memory.add_message("I moved to Porto.")
    assert texts(memory.beliefs()) == ["I moved to Porto"]


def test_a_date_in_the_future_ends_nothing(local):
    local.remember("I moved to Porto")
    local.remember("I live in Oslo", at="2052-03-01")
    assert "I moved to Porto" in texts(local.beliefs())
