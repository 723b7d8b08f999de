"""What SAVA says first."""

from sava.core.reply import File, Offer, Plot, Series, Source, ToolCall
from tests.support.installation import eventually
from tests.support.notices import issue, notice


def plot(title, *y):
    return Plot(title=title, series=(Series(label="PK3", x=tuple(range(len(y))), y=y),))


def texts(account):
    return [message.get("text", message.get("caption")).removeprefix("[twin] ") for message in account.inbox]


def test_each_gets_the_text_first_in_their_language_and_presses_as_themselves(site, telegram, person):
    anna, boris, blocked, other = person(), person("observer", "ru"), person(), person()
    boris.asks("помощь")
    telegram.blocked.add(blocked.id)
    note = Offer(words="Note it", call=ToolCall(tool="ActionRecord", args={"text": "seen the drift"}))
    to = [blocked.name, "nobody", anna.name, boris.name]
    issue(site, notice(to, plot("Trend", 1, 2), "PK3 is high", ru="PK3 выше нормы", urgent=True, offers=(note,)))
    anna.sees("Trend", "photo")
    assert texts(anna) == ["[twin]\nPK3 is high", "Trend"]
    boris.presses(boris.sees("выше нормы"), "Note it")
    boris.sees("operator")
    anna.presses(anna.inbox[0], "Note it")
    anna.sees(f"{anna.name}): seen the drift")
    assert not other.inbox


def test_a_thread_edits_one_message_and_rings_again_only_when_it_turns_urgent(site, person):
    anna = person()
    issue(site, notice([anna.name], "One", plot("First", 1, 2), thread="t"))
    picture = anna.sees("First", "photo")
    issue(site, notice([anna.name], "Two", plot("Second", 2, 1), thread="t"))
    assert anna.sees("Second", "photo") is picture
    assert texts(anna) == ["Two", "Second"]
    issue(site, notice([anna.name], "Three", thread="t", urgent=True))
    eventually(lambda: texts(anna) == ["Second", "Three"])


def test_long_text_arrives_whole_as_text_with_its_sources(site, telegram, person):
    anna, line = person(), "PS_1:I_RBV < 5 & rising *now* <b>🔥"
    issue(
        site, notice([anna.name], "\n".join([line] * 270), sources=(Source(source="a.pdf", title="Manual", page=45),))
    )
    anna.sees("[1] Manual, p. 45")
    assert "".join(texts(anna)).count(line) == 270
    assert not telegram.rejections
    issue(site, notice([anna.name], "\n".join([line] * 5000)))
    assert anna.sees(kind="document")["content"].decode().count(line) == 5000


def test_a_file_arrives_whatever_its_name(site, person):
    anna, file = person(), site.http.post("/api/files?name=two%0Alines.txt", content=b"trace").json()
    issue(site, notice([anna.name], "Attached", File(**file)))
    assert anna.sees(kind="document")["content"] == b"trace"


def test_notices_and_a_runs_outcome_outlast_an_outage_and_a_restart_once_each_but_not_a_removal(site, telegram, person):
    anna, gone = person(), person()
    issue(site, notice([anna.name], "Before", thread="kept"))
    anna.sees("Before")
    site.run("policy", "allow", "MG-*:VKICK", "--min", -2, "--max", 2, "--max-step", 0.00001)  # it will not finish
    boris = person()
    boris.presses(boris.asks("correct the vertical orbit"), "Confirm")
    running = boris.sees("Running")
    telegram.away = True
    try:
        issue(site, *(notice([anna.name, gone.name], f"Alarm {n}", urgent=True) for n in range(3)))
        site.run("people", "remove", gone.name)
        site.kill("sava")
        site.down()
        site.up()
        issue(site, notice([anna.name], "After", thread="kept"))
    finally:
        telegram.away = False
    eventually(lambda: len(anna.inbox) >= 4 and "After" in texts(anna)[0], 120)
    anna.asks("/help")
    assert [text.partition("\n")[0] for text in texts(anna)[:-1]] == ["After", "Alarm 0", "Alarm 1", "Alarm 2"]
    assert not gone.inbox
    boris.presses(boris.sees("Other runs wait"), "reviewed")
    assert "Running" not in running["text"]
    boris.sees("is closed")
