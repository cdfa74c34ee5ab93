"""Who is who, what stays private, and forgetting or erasing a subject."""

import asyncio

import pytest
from mcp import Client

from anamnesis import Memory
from anamnesis.mcp.server import build_server
from anamnesis.privacy.secrets import without_secrets
from tests.helpers import chat, everything_stored, line, run, texts, turn, write_json, write_lines

AFFAIR = "My ex Dylan had an affair with my best friend"
PEOPLE = [
    "My brother Josh is a plumber",
    "Joshy loves fishing",
    "My brother is allergic to cats",
    "My foreman Josh only drinks tea",
    "My sister Ana is getting married",
    "I work as a nurse",
    "I live in Porto",
    AFFAIR,
]


@pytest.fixture(scope="module")
def known():
    with Memory(":memory:", user="default", embedder="english") as memory:
        for fact in PEOPLE:
            memory.remember(fact)
        yield memory


def answers(memory, *calls):
    async def ask():
        async with Client(build_server(lambda _: memory)) as client:
            return [(await client.call_tool(*call)).content[0].text for call in calls]

    return asyncio.run(ask())


def test_names_and_roles_lead_to_one_entity(known):
    assert (
        texts(known.about("my brother").beliefs)
        == texts(known.about("Joshy").beliefs)
        == PEOPLE[:3]
    )
    assert {each.role for each in known.about("josh").entities} == {"brother", "boss"}
    assert known.about("Zebedee").beliefs == known.context("Zebedee").beliefs == []
    known.split_entity("my brother", "Joshy")
    assert texts(known.about("Joshy").beliefs) == ["Joshy loves fishing"]
    known.merge_entities("Joshy", "my brother")
    assert texts(known.about("Joshy").beliefs) == PEOPLE[:3]
    gift = texts(known.recall("What should I get Joshy for his birthday?").beliefs)
    assert "Joshy loves fishing" in gift and PEOPLE[3] not in gift


@pytest.mark.parametrize(
    "asked", ["hello", "Thanks!", "List the planets", "Explain photosynthesis"]
)
def test_small_talk_and_general_knowledge_recall_nothing(known, asked):
    assert known.recall(asked).text == ""


def test_what_is_intimate_stays_out_unless_it_is_needed(known):
    (affair,) = (each for each in known.beliefs() if each.intimate)
    profile = known.profile()
    assert affair.text == AFFAIR and {"I work as a nurse", "I live in Porto"} <= set(
        texts(profile.beliefs)
    )
    assert known.recall("What do you know about me?").text == profile.text
    assert profile.more == len(PEOPLE) - len(profile.beliefs)
    unasked = answers(
        known, ("get_user_context", {}), ("get_timeline", {}), ("get_recent_state", {})
    )
    toast = known.recall("Write a birthday toast for my sister").text
    assert "Ana" in toast and "affair" not in str([profile, toast, unasked])
    assert AFFAIR in texts(known.recall("Why did my ex Dylan and I break up?").beliefs)
    assert not known.mark(affair.id, intimate=False).intimate
    assert known.mark(affair.id, intimate=True).intimate


def test_the_past_is_answered_and_search_marks_it(local):
    local.remember("I work at Stripe", "2023")
    local.remember("I left Stripe and now work at Datadog", "2025")
    assert (
        '"I work at Stripe" (2023-01-01, no longer true'
        in local.recall("Where did I work before?").text
    )
    (old,) = (hit for hit in local.search("Where do I work?") if hit.ended)
    assert "Datadog" in old.replaced_by[0].text
    local.add_message("The locker at my gym is number 212.", read=False)
    assert "212" in local.recall("What is my gym locker number?").passages[0].snippet


def history(tmp_path):
    first = chat(
        "c1",
        turn("1", "I have narcolepsy. Any tips for long meetings?"),
        turn("2", "Since you have narcolepsy, sit by a window. Drink water.", "assistant"),
        name="Living with narcolepsy",
    )
    second = chat(
        "c2",
        turn("3", "My ex Dylan lives in Leeds. I keep bees."),
        turn("4", "Leeds is far from Dylan's old home. Bees like lavender.", "assistant"),
        name="Dylan and bees",
    )
    return write_json(tmp_path / "conversations.json", [first, second])


def test_a_forgotten_subject_reaches_no_assistant_until_it_is_restored(tmp_path, memory):
    memory.import_history(history(tmp_path))
    (bees,) = memory.beliefs(name="bees")
    assert (
        "Forgot 1 belief" in answers(memory, ("forget", {"subject": "everything about my ex"}))[0]
    )
    memory.forget(memory.beliefs(name="narcolepsy")[0].id)
    shown = answers(
        memory,
        ("search_history", {"query": "Dylan Leeds narcolepsy bees meetings"}),
        ("search_history", {}),
        ("get_context_around", {"belief_id": bees.id}),
        ("get_context_around", {"belief_id": "c1"}),
        ("get_relationship", {"query": "my ex"}),
        ("get_unread_batch", {}),
        ("search", {"query": "bees"}),
    )
    everything = str([shown, memory.why(bees.id), memory.about("Dylan").messages])
    assert "lavender" in everything and "Dylan" not in everything and "narcolepsy" not in everything
    assert memory.search("Dylan", conversation="c2") == []

    later = line("My ex Dylan works as a pilot.", "2024-02-01", "c3")
    memory.import_history(write_lines(tmp_path / "more.jsonl", [later]))
    assert memory.beliefs(name="Dylan") == []
    assert len(memory.restore_about("Dylan").beliefs) == 2
    assert "Dylan" in memory.conversation("c2").title


def test_erasing_reports_echoes_and_a_subject_takes_them(tmp_path, db, memory):
    memory.import_history(history(tmp_path))
    memory.reflect([{"name": "asks-about-narcolepsy", "context": "A long meeting"}])
    (belief,) = memory.beliefs(name="narcolepsy")
    preview = memory.erase(belief.id, dry_run=True)
    assert {each.place for each in preview.echoes} == {"message", "title", "identity"}
    assert belief in memory.beliefs()
    assert memory.erase(belief.id) == preview
    for subject in ("narcolepsy", "my ex"):
        memory.erase_about(subject)
    stored = everything_stored(db)
    assert b"narcolepsy" not in stored and b"dylan" not in stored and b"drink water" in stored
    assert (texts(memory.beliefs()), memory.doctor()) == (["I keep bees"], [])


def test_an_erasure_says_what_it_revives_and_can_leave_it_ended(file_db, local):
    berlin, porto = (
        local.remember("I live in Berlin", "2023"),
        local.remember("I moved to Porto", "2025"),
    )
    declined = run("erase", porto.id, "--db", file_db, input="n\n")
    assert "current again" in declined.stderr and "Berlin" in declined.stderr
    assert local.erase(porto.id, keep_ended=True).revived == local.beliefs() == []
    assert local.doctor() == []
    assert local.restore(berlin.id).valid_to is None


def test_the_command_lets_the_person_leave_an_item_out(file_db, local):
    kept, _ = (local.remember(each) for each in ("My sister Ana is a vet", "Ana lives in Leeds"))
    done = run("forget-about", "Ana", "--db", file_db, input=f"{kept.id}\ny\n")
    assert "Leeds" in done.stderr and local.beliefs() == [kept]
    assert texts(hit.message for hit in local.search("Ana")) == [kept.text]


@pytest.mark.parametrize(
    "form",
    [
        "PGPASSWORD={}",
        'dbPassword = "{}"',
        '{{"accessToken": "{}"}}',
        "DB_PASS={}",
        "STRIPE_KEY={}",
        "**Password:** {}",
        "<password>{}</password>",
        "redis://:{}@host",
        "curl -u bob:{} example.com",
        "my password is correct horse {}",
        "I use {} as my password",
        "Mein Passwort ist {}",
        "我的密码是{}，别说",
    ],
)
def test_a_secret_is_blanked(form):
    text, count = without_secrets(form.format("Plum4471Tree"))
    assert "Plum" not in text and count == 1


@pytest.mark.parametrize("form", ["DB_PASSWORD={}", "my password is {}"])
@pytest.mark.parametrize(
    "secret", ["supersecret", "John.Smith1984", "$uper5ecret", "Tr0ub4dor&3xyz"]
)
def test_a_password_may_look_like_anything(form, secret):
    assert without_secrets(form.format(secret))[0] == form.format("[redacted]")


@pytest.mark.parametrize(
    "text",
    [
        "My password is too short",
        'password = os.environ["DB_PASSWORD"]',
        "def login(password: str, max_tokens=4096)",
        "Revert 1cdfa7b17410e00cddbb7a4347336af2c6f80ee0",
        "API_KEY=${API_KEY}",
        "Please pin to 18.2.0, and change the token to uint256",
        "The password is part of the connection string",
        "SORT_KEY=created_at",
        "tests pass: 42",
        "Move the login form into UserProfileCard2024",
        "mysql -u root -p shop_db",
    ],
)
def test_talk_of_secrets_is_kept(text):
    assert without_secrets(text) == (text, 0)


def test_secrets_are_not_stored_and_kept_ones_are_masked_and_erased(tmp_path, db, monkeypatch):
    path = write_lines(
        tmp_path / "h.jsonl", [line("Deploy fails with DB_PASS=Plum4471Tree set", id="1")]
    )
    with Memory(db) as memory:
        assert memory.import_history(path, read=False).secrets == 1
    assert b"plum4471" not in everything_stored(db)
    monkeypatch.setenv("ANAMNESIS_KEEP_SECRETS", "true")
    with Memory(db) as memory:
        memory.add_message("The redis login has PGPASSWORD=Pear8812Leaf", read=False)
        assert "Pear8812" in memory.search("redis")[0].snippet
    monkeypatch.delenv("ANAMNESIS_KEEP_SECRETS")
    with Memory(db) as memory:
        assert memory.search("redis")[0].snippet == "The redis login has PGPASSWORD=[hidden]"
        assert memory.erase_secrets().messages == 1
    assert b"pear8812" not in everything_stored(db)


def test_what_someone_keeps_asking_about_becomes_a_belief(tmp_path, local):
    asked = [
        "Why is sourdough so dense?",
        "How often should a sourdough starter be fed?",
        "What hydration is best for an open crumb?",
        "Can sourdough proof overnight in the fridge?",
        "What makes a sourdough crust blister?",
        "Which flour gives sourdough the best rise?",
        "How do you score a sourdough loaf?",
    ]
    lines = [line(text, f"2024-{1 + n // 3:02}-1{n}", f"c{n}") for n, text in enumerate(asked)]
    local.import_history(write_lines(tmp_path / "h.jsonl", lines))
    local.consolidate()
    (habit,) = local.beliefs()
    assert (habit.text, habit.origin) == ("Often asks about sourdough", "system")
    assert habit.mention_count >= 6 and local.consolidate().habits == []


def test_a_subject_takes_nothing_that_only_resembles_it(local):
    for text in ("My friend Mario is diabetic", "My brother Will is a chef", "I like running"):
        local.remember(text)
    plain = "It will rain. You should run the tests. The fix does not work."
    local.add_message(plain, "assistant", "other", metadata={"about": "Will", "n": 1})
    assert local.about("Maria").beliefs == []
    local.forget(local.beliefs(name="running")[0].id)
    for subject in ("my brother", "my work"):
        local.erase_about(subject)
    assert texts(local.conversation("other").messages) == [plain]
    assert texts(local.beliefs()) == ["My friend Mario is diabetic"]


def test_the_answer_to_a_forgotten_confidence_is_masked(local):
    turns = [
        {"role": "user", "content": "I have a gambling addiction and my wife doesn't know."},
        {
            "role": "assistant",
            "content": "That is a lot to carry. A helpline can look at the debt.",
        },
    ]
    local.forget(local.add(turns).added[0].id)
    assert local.search("helpline") == []


def test_a_reply_that_says_it_back_goes_too(db, memory):
    turns = [
        {"role": "user", "content": "My ex Dana had an affair with a dentist."},
        {"role": "assistant", "content": "I'm sorry she had an affair. Try a long walk."},
    ]
    memory.add(turns, metadata={"topic": "Dana", "auth": "password=Hunter2xyz9"})
    memory.forget_about("my ex")
    assert not any(word in str(memory.conversation("default")) for word in ("affair", "Dana"))
    memory.erase_about("my ex")
    stored = everything_stored(db)
    assert b"long walk" in stored and not any(w in stored for w in (b"affair", b"dana", b"hunter2"))


def test_an_allergy_does_not_make_a_diagnosis_beside_it_ordinary(local):
    assert local.remember("I am allergic to my HIV medication").intimate


def test_erasing_a_subject_spares_another_fact_in_the_same_sentence(db, memory):
    memory.add_message("My ex Marco is a dentist and I'm allergic to penicillin.")
    assert memory.erase_about("Marco").beliefs == 1
    assert (texts(memory.beliefs()), memory.doctor()) == (["I'm allergic to penicillin"], [])
    assert not any(word in everything_stored(db) for word in (b"marco", b"dentist"))


def test_erasing_a_confidence_takes_the_whole_reply_as_forgetting_does(file_db, local):
    reply = {"role": "assistant", "content": "Sorry about Dylan. Infidelity hurts."}
    local.add([{"role": "user", "content": f"{AFFAIR}."}, reply])
    local.erase_about("Dylan")
    assert b"infidelity" not in everything_stored(file_db)


@pytest.mark.parametrize("remove", [Memory.forget_about, Memory.erase_about])
def test_a_namesake_is_spared_though_no_belief_is_about_him(local, remove):
    local.add_message("My brother Josh is a nurse.", conversation="home")
    foreman = local.add_message("My foreman Josh drives a Ford.", conversation="home", read=False)
    unclear = local.add_message("Tell my mom Josh rang today.", conversation="phone", read=False)
    remove(local, "my brother")
    assert local.message(foreman.id, 0).messages == [foreman]
    assert "Josh" not in local.message(unclear.id).messages[0].text


@pytest.mark.parametrize(
    ("asked", "said", "stored"),
    [
        ("What is the wifi password?", "it's Plum78Tree9x", "it's [redacted]"),
        ("Please confirm your PIN for the card.", "sure, 4821.", "sure, [redacted]."),
        ("Wie lautet dein Passwort?", "Pflaume78!", "[redacted]"),
        ("What is the wifi password?", "no idea, sorry", "no idea, sorry"),
        ("Which password manager do you use?", "1Password", "1Password"),
        ("You will need the API key. Anything else?", "I moved in 2019", "I moved in 2019"),
        ("Never share your password. What is your budget?", "2500", "2500"),
        ("Which pin did you connect the LED to?", "an ESP32", "an ESP32"),
        ("What is your password?", "I set it in 2019 or 2020", "I set it in 2019 or 2020"),
        ("What do you drive?", "a 2016 Transit", "a 2016 Transit"),
    ],
)
def test_a_secret_that_answers_a_question_is_blanked(local, asked, said, stored):
    turns = [{"role": "assistant", "content": asked}, {"role": "user", "content": said}]
    assert local.add(turns, "at once").messages[1].text == stored
    local.add_message(asked, "assistant", "in turn")
    assert local.add_message(said, conversation="in turn").text == stored
    assert "redacted" not in str(local.beliefs())


def tell_secrets(memory):
    labels = {"password": "Plum99Tree9x", "db": {"api_key": ["Plum98Tree9xAbC"]}, "order": 1234567}
    memory.add_message("Hello", metadata=labels, read=False)
    memory.anchor("anchors", "Connect with PGPASSWORD=Plum55Tree9x")
    concept = {"name": "careful", "context": "the password is Plum54Tree9x"}
    memory.reflect([concept], "Deployed with DB_PASS=Plum53Tree9x")


def test_metadata_and_the_identity_hold_no_secrets(file_db, local):
    tell_secrets(local)
    assert b"plum" not in everything_stored(file_db)
    assert local.conversation("default").messages[0].metadata["order"] == 1234567


def test_harmless_metadata_outlives_screening_and_a_subject_that_its_key_names(local):
    labels = {
        "first_token": 412,
        "tests_pass": "12/12",
        "reset_password": "requested",
        "school": "t4",
    }
    local.add_message("My school was St Mary's. Any tips?", metadata=labels, read=False)
    for remove in (local.forget_about, local.erase_about):
        remove("school")
        assert local.conversation("default").messages[0].metadata == labels


def test_secrets_that_were_kept_there_are_masked_and_can_be_erased(file_db, local, monkeypatch):
    monkeypatch.setenv("ANAMNESIS_KEEP_SECRETS", "1")
    with Memory(file_db) as keeping:
        tell_secrets(keeping)
        keeping.as_user("other").anchor("anchors", "Connect with PGPASSWORD=Plum55Tree9x")
        assert "Plum55" in keeping.self(masked=True).text
    for memory in (local, local.as_user("other")):
        assert "Plum" not in str([memory.self(masked=True), memory.search("Hello")])
        memory.erase_secrets()
    assert b"plum" not in everything_stored(file_db)
