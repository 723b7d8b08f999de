"""What the rules make of requests about watches, incidents and the rota."""

import pytest

from tests.support.words import converse

PK5X, PK5Y, VG3 = "BI-LA3:PK5-fastAvX:Mea", "BI-LA3:PK5-fastAvY:Mea", "VA-LA2:VG3-pressure:Mea"
X, SIX, HOUR = {"pvs": [PK5X]}, "2026-03-11T18:00:00Z", "2026-03-11T17:30:00Z"
ABOVE = X | {"above": 0.5, "units": "mm"}
BOTH = X | {"above": 0.5, "below": -0.5}
REQUESTS = [
    (
        "Watch",
        ABOVE,
        "tell me if PK5 x goes above 0.5 mm; let me know when PK5 x exceeds 0.5 mm; alert me if PK5 x > 0.5 mm; "
        "could you warn me if the horizontal position at pickup 5 rises above 0.5 mm?; "
        "notify me when the fifth pickup's x is over 0.5mm; if PK5 x gets higher than half a millimetre, ping me; "
        "watch PK5 x and tell me if it goes above 0.5 mm; set an alarm on PK5 x above 0.5 mm; "
        "keep an eye on PK5 x, shout if it exceeds 0.5 mm; I want to know when PK5 x goes above 0.5 mm; "
        "сообщи, если PK5 x превысит 0,5 мм; скажи мне, когда ПК5 по горизонтали будет больше 0.5 мм; "
        "предупреди меня, если х на пятом пикапе уйдёт выше 0,5 мм; дай знать, если PK5 x станет больше чем 0,5 мм; "
        "следи за PK5 x и сообщи, если превысит 0,5 мм; уведоми при превышении 0,5 мм на PK5 x; "
        f"tell me if {PK5X} goes above 0.5 mm; read PK5 x >> tell me if it goes above 0.5 mm",
    ),
    (
        "Watch",
        ABOVE | {"for_s": 60},
        "tell me if PK5 x stays above 0.5 mm for a minute; warn me if PK5 x is above 0.5 mm for more than 60 s; "
        "сообщи, если PK5 x будет выше 0,5 мм дольше минуты; напиши, если PK5 x держится выше 0,5 мм в течение минуты",
    ),
    (
        "Watch",
        ABOVE | {"until": SIX},
        "tell me if PK5 x goes above 0.5 mm until 18:00; до 18:00 сообщай, если PK5 x выше 0,5 мм",
    ),
    (
        "Watch",
        ABOVE | {"until": HOUR},
        "watch PK5 x for an hour and tell me if it exceeds 0.5 mm; tell me if PK5 x exceeds 0.5 mm in the next hour",
    ),
    ("Watch", X | {"below": -0.2}, "tell me if PK5 x drops below -0.2; сообщи, если PK5 x упадёт ниже -0,2"),
    (
        "Watch",
        BOTH,
        "tell me if PK5 x goes outside ±0.5; warn me if PK5 x leaves the range -0.5 to 0.5; "
        "alert me if PK5 x exceeds +/-0.5; "
        "tell me if PK5 x goes above 0.5 or below -0.5; сообщи, если PK5 x выйдет за ±0,5; "
        "сообщи, если PK5 x по модулю больше 0,5",
    ),
    (
        "Watch",
        BOTH | {"relative": True},
        "tell me if PK5 x moves by more than 0.5; tell me if PK5 x drifts more than 0.5; "
        "сообщи, если PK5 x изменится больше чем на 0,5; предупреди, если PK5 x сместится на 0,5",
    ),
    ("Watch", X | {"relative": True, "below": -10, "units": "%"}, "tell me if PK5 x drops by 10%"),
    (
        "Watch",
        X | {"reaches": 0.5, "units": "mm"},
        "set a watch on PK5 x at 0.5 mm; скажи, когда PK5 x достигнет 0,5 мм",
    ),
    (
        "Watch",
        {"pvs": [VG3], "above": 1e-7, "units": "mbar"},
        "wake me if VG3 pressure rises above 1e-7 mbar; сообщи, если давление на VG3 станет хуже 1e-7 мбар",
    ),
    ("Watch", X | {"disconnects": True}, "tell me if PK5 x disconnects; сообщи, если PK5 x отвалится"),
    (
        "Watch",
        X,
        "watch PK5 x; monitor PK5 x; следи за PK5 x; tell me if PK5 x goes into alarm; сообщи, если PK5 x зависнет",
    ),
    (
        "Watch",
        {"pvs": ["VA-LA2:VV2-open:Set"], "state": "Closed"},
        "tell me when VV2 closes; сообщи, если закроется VV2",
    ),
    (
        "Watch",
        None,
        "tell me if KL2 trips; сообщи, если отключится клистрон 2; let me know if we lose the beam; "
        "последи за вакуумом; tell me if anyone changes CL1 HKICK; tell me if any pickup goes above 1 mm; "
        "alert me if the vacuum gets worse than 1e-6 mbar; предупреди, если орбита уйдёт больше 1 мм",
    ),
    (
        "Watch",
        {"action": "list"},
        "list my watches; what are you watching?; watches; мои наблюдения; за чем ты следишь?",
    ),
    (
        "Watch",
        {"action": "remove", "numbers": [2]},
        "remove watch 2; cancel watch #2; убери наблюдение 2; удали наблюдение номер 2",
    ),
    (
        "Watch",
        X | {"action": "remove"},
        "stop watching PK5 x; remove the watch on PK5 x; не следи за PK5 x; перестань следить за PK5 x",
    ),
    ("Watch", {"action": "remove", "all": True}, "delete all my watches; сними все наблюдения"),
    (
        "Incidents",
        {},
        "есть активные тревоги?; any alarms?; show open incidents; are there any active alarms right now?; incidents; "
        "what alarms do we have; is anything in alarm?; is everything ok?; anything wrong?; what is shelved?; "
        "any unacknowledged alarms; list current alerts; какие сейчас аварии?; покажи открытые инциденты; тревоги; "
        "всё в порядке?; сколько тревог висит?; есть ли какие-нибудь алармы; что с инцидентами?; alarm status",
    ),
    ("Incidents", {"subsystem": "vacuum"}, "any vacuum alarms?; есть тревоги по вакууму?"),
    ("Incidents", {"number": 3}, "show incident 3; incident #3; what tripped first in incident 3?; покажи инцидент 3"),
    (
        "Incidents",
        {"latest": True},
        "what tripped first?; show the last incident; что сработало первым?; последний инцидент",
    ),
    (
        "Incidents",
        None,
        "were there any alarms last night?; какие инциденты были за смену?; incidents this week; any alarms on KL2?",
    ),
    (
        "AcknowledgeIncident",
        {"numbers": [3]},
        "acknowledge incident 3; ack 3; квитируй инцидент 3; can you ack incident 3?",
    ),
    ("AcknowledgeIncident", {}, "ack; acknowledge the alarm; квитировать; подтверди тревогу"),
    ("AcknowledgeIncident", {"all": True}, "acknowledge all alarms; квитируй все"),
    (
        "AnnotateIncident",
        {"number": 3, "text": "KL2 is back"},
        "note on incident 3: KL2 is back; incident 3: KL2 is back; добавь к инциденту 3: KL2 is back; "
        "annotate incident 3: KL2 is back",
    ),
    ("CloseIncident", {"number": 3}, "close incident 3; закрой инцидент 3"),
    ("CloseIncident", {"number": 3, "note": "reset KL2"}, "close incident 3: reset KL2; закрой инцидент 3 — reset KL2"),
    (
        "ShelveAlarms",
        {"pvs": [VG3], "until": SIX},
        "shelve VG3 until 18:00; отложи тревоги VG3 до 18:00; mute VG3 >> until 18:00",
    ),
    (
        "ShelveAlarms",
        {"pvs": [VG3], "until": HOUR},
        "mute the alarms on VG3 for an hour; заглуши VG3 на час; mute VG3 >> an hour",
    ),
    ("ShelveAlarms", {"watches": [2], "until": HOUR}, "snooze watch 2 for 60 minutes; приостанови наблюдение 2 на час"),
    ("ShelveAlarms", {"incident": 3, "until": SIX}, "shelve incident 3 until 6 pm; отложи инцидент 3 до 18:00"),
    ("ShelveAlarms", {"pvs": [VG3], "until": None}, "unshelve VG3; верни тревоги VG3"),
    (
        "OnCall",
        {},
        "who is on call?; who's on duty; кто дежурит?; кто сегодня дежурный; my subscriptions; на что я подписан?",
    ),
    ("Watch", BOTH, "tell me if PK5 x is not between -0.5 and 0.5"),
    ("Watch", BOTH | {"relative": True}, "скажи, если PK5 x уйдёт больше чем на 0,5"),
    ("Watch", X | {"until": "2026-03-12T08:00:00Z"}, "watch PK5 x overnight; последи за PK5 x ночью"),
    ("Watch", ABOVE, "give me a heads up if PK5 x goes past 0.5 mm; сообщить при PK5 x > 0,5 мм"),
    ("Watch", ABOVE, "send me a notification when PK5 x > 0.5 mm; дай мне знать, если PK5 x выше 0,5 мм"),
    ("Incidents", {}, "has anything tripped?; any active alerts or warnings?; есть какие-то проблемы?"),
    ("OnCall", {"subsystem": "rf"}, "who is on call for RF?; кто дежурит по ВЧ?"),
    ("Subscribe", {"subsystems": ["vacuum"]}, "subscribe me to vacuum; подпиши меня на тревоги по вакууму"),
    ("Subscribe", {"subsystems": ["rf"], "stop": True}, "unsubscribe from RF alarms; отпиши меня от ВЧ"),
]
ACTS = {"Watch", "AcknowledgeIncident", "AnnotateIncident", "CloseIncident", "ShelveAlarms", "Subscribe", "Incidents"}
OTHERS = (
    "tell me if the valve VV2 is open; tell me PK5 x; сообщи давление на VG3; radiation monitor RM1; read monitor RM1; "
    "don't acknowledge incident 3; who acknowledged incident 3; close incident 3?; should I shelve VG3 for an hour; "
    "how do I acknowledge an alarm?; what does the vacuum alarm mean?; close VV2; не квитируй инцидент 3; "
    "log: the alarm on VG3 was false; запиши: сработала тревога по вакууму; what is an incident?; "
    "if PK5 x goes above 0.5 mm set CL1 HKICK to 0; что делать при тревоге по вакууму?; "
    "don't tell me if PK5 x exceeds 1"
)


@pytest.mark.parametrize(
    ("text", "tool", "args"), [(text, tool, args) for tool, args, texts in REQUESTS for text in texts.split("; ")]
)
def test_a_request_makes_its_call(registry, text, tool, args):
    heard = converse(registry, *text.split(" >> "))
    assert heard and not heard.ignored and [type(call).__name__ for call in heard.calls] == [tool]
    assert args is None or heard.calls[0].model_dump(mode="json", exclude_defaults=True) == args


@pytest.mark.parametrize("text", OTHERS.split("; "))
def test_questions_denials_and_other_requests_are_left_alone(registry, text):
    heard = converse(registry, text)
    assert not ACTS & {type(call).__name__ for call in (heard.calls if heard else ())}
