"""The vocabulary of steering the beam."""

from sava.core.words.sentence import Phrases

# These mean the orbit by themselves,
CORRECT_WORDS = (
    "correct|correction|recorrect|resteer|re steer|steering|autosteer|рассчитай поправки|посчитай поправки",
    "коррекция|коррекцией|корректировка|корректировку|скорректируй|скорректируйте|скорректировать|скорректируем",
    "корректируй|корректировать|откорректируй|откорректировать|подкорректируй|подкорректировать",
)
# these only beside an offset,
REMOVE_WORDS = (
    "get rid of|eliminate|remove|take out|cancel out|compensate|убери|убрать|устрани|скомпенсируй|компенсируй"
)
# and these only beside a word for it.
ADJUST_WORDS = (
    "fix|flatten|straighten|center|centre|recenter|recentre|realign|align|minimise|minimize|improve|optimise|optimize",
    "clean up|tidy|sort|smooth|level|tune|touch up|bring|pull|zero|null|reduce|adjust|repair",
    "take care of|deal with|do something about|сделай что нибудь|займись",
    REMOVE_WORDS,
    "исправь|исправить|исправим|поправь|поправить|поправим|подправь|подправить|выправь|выправить|выправим|правь",
    "выровняй|выровнять|выравняй|выровняем|подровняй|подровнять|выравнивание|выпрями|выпрямить|почини|починить",
    "отцентрируй|отцентрировать|отцентруй|центрируй|улучши|улучшить|оптимизируй|минимизируй|сгладь|приведи|привести",
    "сведи|подстрой|настрой|обнули|уменьши|убери искажение|устрани искажение|убери смещение|устрани смещение",
)
# Where the beam should be; with one of PLACE.
GOAL_WORDS = (
    "flat|straight|on axis|to the axis|onto the axis|to center|to centre|to the center|to the centre|to the middle",
    "на ось|к оси|по центру|в центр|по оси пучка|на место",
)
PREVIEW_WORDS = (
    "preview|dry run|dryrun|simulate|predict|estimate|what would|what will|what if|how would|how much would|show",
    "without writing|without applying|don't apply|do not apply|don't write|do not write|no writes",
    "предпросмотр|предварительный просмотр|прикинь|оцени|смоделируй|спрогнозируй|прогноз|что даст|что будет|покажи",
    "без записи|без применения|не применяй|не применяя|не записывай|не записывая|вхолостую",
)
MATRIX_WORDS = (
    "response matrix|response matrices|orbit response|orm|matrix|response",
    "матрица откликов|матрица отклика|матрица|отклик",
)
BUMP_WORDS = ("bump|бамп|бампа|бампом|локальное искажение|локальный сдвиг|локальное смещение",)
SHIFT_WORDS = ("move|shift|offset|displace|steer", "сдвинь|сдвинуть|смести|сместить|подвинь|передвинь")
CORRECT, ADJUST, PREVIEW = Phrases(*CORRECT_WORDS), Phrases(*ADJUST_WORDS), Phrases(*PREVIEW_WORDS)
MATRIX, BUMP, SHIFT = Phrases(*MATRIX_WORDS), Phrases(*BUMP_WORDS), Phrases(*SHIFT_WORDS)
GOAL, REMOVE = Phrases(*GOAL_WORDS), Phrases(REMOVE_WORDS)
PLACE = Phrases("get|make|put|bring|move|return|выставь|выставить|выведи|вывести|верни|вернуть|поставь|поставить")
# A clause with one of these is more than a complaint.
NO_COMPLAINT = Phrases(
    "when|whenever|after|once|if|unless|before|until|while|tomorrow|later|log|note|record|write|remind|tell|said|says",
    "когда|после|если|как только|пока|завтра|потом|позже|запиши|записать|заметка|отметь|напомни|скажи|передай|сказал",
)
MEANS = Phrases("corrector|steerer|pickup|bpm|корректор|пикап|датчик")
BETWEEN = Phrases("along|through|across|up|out")  # after the devices, since "CL2 through CL5" needs them
HOME, ALSO_NOUNS = Phrases("back|to zero|to 0"), Phrases("center|centre|level|zero|null|tune")
BACK = Phrases("back")
AS_IT_IS = Phrases("as it is|as they are|as is|may move|can move|как есть")
SAME = Phrases("same|the same|instead|rather|do|make it|то же|то же самое|так же|лучше|сделай")
MEASURE = Phrases(
    "measure|measurement|remeasure|re measure|take|retake|acquire|update|refresh|redo",
    "измерь|измерьте|измерить|измерим|измерение|померь|померяй|померить|замерь|замерить|замер|сними|снять",
    "перемерь|перемеряй|перемерить|переизмерь|пересними|обнови|обновить",
)
AFRESH = Phrases("new|fresh|again|anew|do|run|start|заново|снова|новую|свежую|еще раз|сделай|запусти|проведи")
ORBIT = Phrases(
    "closed orbit|orbit|trajectory|traj|beam position|beam positions|beam offset|beam",
    "орбита|орбиту|орбитой|траектория|положение пучка|пучок|пучка",
)
PATH = Phrases(
    "orbit|trajectory|traj|position|offset|axis|center|centre|middle|центр|орбита|орбиту|орбитой|траектория"
    "|положение|ось|оси"
)
OFFSET = Phrases("offset|displacement|distortion|смещение|отклонение|искажение")
AIMING = Phrases(
    "steer|center|centre|recenter|recentre|align|realign|straighten|drifted|wandered|moved|displaced|shifted",
    "выровняй|выровнять|выправь|выправить|отцентрируй|отцентрировать|центрируй|скорректируй|скорректировать",
    "ушел|уехал|уплыл|съехал|сместился|смещен",
)
IT = Phrases("it|that|this|them|ее|его|это|их|него|нее|них")
DO = Phrases(
    "do|run|make|perform|apply|start|launch|calculate|compute|propose|prepare|suggest|try|help|get|time to|need|needs",
    "again|once more|one more|another|kick off|back|automatic|auto|global|svd|whole|entire|everything|rms",
    "to zero|to 0|a bit|a little|quick|so",
    "сделай|сделайте|сделать|сделаем|выполни|выполнить|проведи|провести|запусти|запустить|примени|рассчитай|рассчитать",
    "посчитай|вычисли|предложи|подготовь|попробуй|помоги|помогите|пора|нужна|надо|нужно|снова|еще раз|повтори|заново",
    "еще одну",
    "автоматическую|глобальную|всю|вдоль|к нулю|в ноль|на ноль|в норму|в порядок|немного|чуть",
)
COMPLAINT = Phrases(
    "off|off center|off centre|off axis|bad|awful|terrible|wrong|poor|crooked|distorted|displaced|shifted|drifted",
    "moved|wandered|skewed|a mess|messed up|large|big|ugly|all over the place|misaligned|missteered|away",
    "смещена|смещен|сместилась|сместился|уехала|уехал|ушла|ушел|уплыла|уплыл|плывет|съехала|съехал|сбилась|сбита",
    "кривая|плохая|искажена|поехала|разъехалась|перекошена|большая|ужасная|не в центре|не по центру|отклонилась",
    "увело|унесло|перекосило|убежал|убежала|уползла|уполз",
)
GLUE = Phrases(
    "is|are|has|have|looks|seems|got|gone|went|been|way|very|too|really|quite|pretty|a|bit|little|slightly|still",
    "очень|сильно|слишком|немного|совсем|опять|снова|какая|то|чуть|явно|куда",
)
ONLY = Phrases(
    "using|use|with|w /|only|via|by means of|by|based on|stick to|touch|трогай|двигай|крути|возьми|возьмем|бери",
    "пользуясь|посредством",
    "используя|используй|используйте|использовать|использованием|только|лишь|с помощью|при помощи|через|задействуй",
)
EXCEPT = Phrases(
    "except|except for|but|but not|without|without using|without touching|excluding|exclude|ignore|ignoring|skip|omit",
    "but keep|but leave|keep|keeping|leave out|leaving out|leave|other than|apart from|avoid|don't use|do not use",
    "not using|don't touch|do not touch",
    "кроме|без|без учета|без использования|исключая|исключи|исключив|за исключением|игнорируя|игнорируй|пропусти|но",
    "не задействуя|не задействуй",
    "не используя|не используй|не трогая|не трогай|не учитывая|не учитывай|не трогать|не использовать",
)
BUT = Phrases("but|но")
BROKEN = Phrases(
    "broken|dead|stuck|frozen|faulty|noisy|down|unreliable|excluded|alone|untouched|unchanged",
    "сломан|неисправен|завис|залип|застыл|врет|шумит|не работает|не трогай|не трогать|не используй|не учитывай|исключи",
)
REFERENCE = Phrases("reference|golden|saved|эталон|эталонной|эталонную|опорной|опорную|сохраненной|золотой")
TOWARDS = Phrases("towards|toward|onto|match|against|as in|target|к|ко|как в|из|относительно")
SHARES = {
    0.5: Phrases("half|halfway|half way|половина|половину|половиной|половинным|наполовину|полшага|вполовину|вполсилы"),
    0.25: Phrases("quarter|четверть|четвертью"),
    1 / 3: Phrases("a third of|one third|на треть|треть шага"),
}
SHARE = Phrases("gain|factor|fraction|strength|коэффициент|коэффициентом|усилением|доля|долей")
STEP = Phrases("step|steps|the way|strength|шаг|шага|шагом|шагов|силы")
ROUNDS = Phrases("iteration|pass|step|round|итерация|итераций|проход|шаг|шагов")
AT_MOST = Phrases("at most|up to|no more than|max|maximum|за|не более|не больше|максимум|до")
CUTOFF = Phrases("cutoff|cut off|threshold|порог|порогом|отсечка|отсечкой")
NEW_MATRIX = Phrases(
    "new matrix|fresh matrix|new response matrix|fresh response matrix",
    "remeasure the matrix|remeasure the response matrix",
    "новой матрицей|новой матрицей отклика|свежей матрицей|перемерь матрицу|перемерив матрицу",
)
WONDER = Phrases(
    "do|does|give|happen|happens|look like|be|if|i|we|would|how|result|effect|change|anything|first|only|but|yet",
    "если|я|мы|как|результат|только|но|ничего|пока|сначала|будет|даст",
)
BUMP_AROUND = Phrases(
    "make|do|create|build|put|add|apply|introduce|need|closed|local|locally|size|height|amplitude|around|near",
    "сделай|создай|построй|поставь|задай|добавь|введи|замкнутый|локальный|локально|величиной|высотой|амплитудой|около",
)
