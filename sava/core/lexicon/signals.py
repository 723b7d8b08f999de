"""What a channel says about its device. `sava.core.lexicon` explains the notation."""

PLANES = """
horizontal: horizontal|horizontally|x|horiz|гориз|radial|горизонталь|горизонтальный|горизонтали|горизонтально|х|икс|иксу
    |радиальный|H|HOR|HORZ|HRZ
vertical: vertical|vertically|y|vert|verticle|верт|вертикаль|вертикальный|вертикали|вертикально|игрек|по у|V|VER|VRT
horizontal+kick: hkick|xkick|хкик
vertical+kick: vkick|ykick|вкик
horizontal+vertical: both planes|either plane|each plane|both directions|both axes|xy|обе плоскости|обеих плоскостях
    |обеим плоскостям|обеим осям
"""

QUANTITIES = """
current ~ strength,kick,field: current|amperage|excitation|ток|AMPS|AMP|I|CUR|CURR|CRNT|IMON|ISET
beam_current < current ~ current_monitor,charge,current: beam current|stored current|stored beam|stored beam current
    |how much beam|have beam|got beam|there beam|any beam|ring current|circulating current|есть пучок|пучок есть
    |есть ли пучок|ток пучка|накопленный ток|IBEAM
voltage ~ amplitude,gradient: voltage|volts|potential|напряжение|V|U|VOLT|VLT|VMON|VSET
high_voltage < voltage ~ voltage: high voltage|высокое напряжение|высоковольтный|HV
power ~ intensity,amplitude,switch: power|wattage|мощность|PWR|POW|P
reflected+power: отраженка
phase: phase|фаза|PH|PHS|PHA|PHAS|PHI|PDES|PACT
amplitude ~ voltage,gradient: amplitude|амплитуда|AMP|AMPL|ADES|AACT
gradient ~ strength,amplitude,voltage,field: gradient|градиент|GRAD
frequency ~ repetition: frequency|частота|FREQ|FRQ|F
repetition < frequency ~ frequency: repetition rate|rep rate|repetition frequency|pulse rate|how often
    |per second|частота повторения|как часто|PRF|REPRATE
strength ~ kick,field,gradient,current: strength|сила|K|KL
kick ~ strength,angle,current,field: kick|deflection|кик|удар
field ~ strength,current,amplitude: field|magnetic field|поле|B|FLD|BDES|BACT|BCTRL
angle ~ kick: angle|угол|угла|ANG
position ~ gap,open,status: position|displacement|coordinate|centroid|положение|позиция|координата|смещен|смещение
    |отклонение|POS|POSN|PSN
bpm+position: orbit|closed orbit|trajectory|beam position|beam orbit|where is the beam|где пучок|орбита|траектория
    |положение пучка|ORB
size ~ rms,width,image: size|beam size|spot size|beam profile|profile|beam width|sigma|размер|размер пучка|сигма|SIG|SIZ
    |SZ|FWHM
width ~ size,length: width|ширина|WID|WDTH
length ~ width,lifetime: length|how long|longer|shorter|duration|длина|длительность|LEN
charge ~ intensity,beam_current: charge|заряд|CHG|CHRG|TMIT|Q
intensity ~ sum,charge,beam_current: intensity|интенсивность|INTEN
sum ~ intensity: sum|sum signal|сумма|суммарный сигнал
energy ~ power,voltage: energy|энергия|ENER|ENRG|EGY|ENG|E
spread: energy spread|spread|разброс|разброс энергии
emittance: emittance|эмиттанс|EMIT|EMT
tune: tune|betatron tune|working point|бетатронная частота|рабочая точка|NU
chromaticity: chromaticity|хроматизм|хроматичность|CHROM
lifetime: lifetime|life time|время жизни|LIFE|TAU|LT
pressure ~ vacuum: pressure|vacuum level|vacuum pressure|давление|уровень вакуума|P|PRES|PRESS|PRS|PR
temperature: temperature|temp|hot|warm|hottest|warmest|coldest|coolest|температура|горячий|холодный|греется|нагрев
    |overheating|T|TMP|TEM
temperature+inlet: TIN
temperature+outlet: TOUT
flow: flow|flow rate|flowrate|расход|поток|проток|FLW|FL
level ~ dose,intensity,pressure: level|уровень|уровня|LVL|LEV
humidity: humidity|влажность|HUM|RH
dose < radiation ~ radiation,loss: dose|dose rate|radiation level|доза|мощность дозы|уровень радиации|радиационный фон
loss ~ loss_monitor: loss|losses|beam loss|losing|losing beam|теряем пучок|потери|потери пучка
gap ~ position: gap|opening|зазор
tuner ~ detuning: tuner|tuner position|plunger|тюнер|плунжер|TUN|TNR
detuning ~ tuner: detuning|detune|расстройка
delay: delay|задержка|DLY|DEL
speed ~ frequency: speed|how fast|velocity|скорость|обороты|SPD|VEL|VELO|RPM
count ~ rate: count|counter|счетчик|CNT
wavelength: wavelength|длина волны|LAMBDA|WL
efficiency: efficiency|transmission|fraction|percent|percentage|эффективность|прохождение|EFF
image ~ size: image|picture|изображение|картинка|IMG
exposure: exposure|экспозиция|выдержка|EXPO
resistance: resistance|сопротивление
pitch: pitch|тангаж|PIT
roll: roll|крен|ROL
yaw: yaw|рыскание
luminosity: luminosity|светимость|LUM|LUMI
conductivity: conductivity|проводимость|электропроводность
vswr: vswr|swr|standing wave ratio|ксв|ксвн
polarization: polarization|polarisation|поляризация
"""

ROLES = """
setpoint: setpoint|set point|set value|setting|demand|desired|asked for|requested|commanded|programmed|target value
    |set pt|control value|writable|knob|уставка|уставок|заданный|задание|установленный|SP|SET|SETP|SETPT|STPT|DES|DMD
    |REQ|AO|AC|CTRL|CSET|WR|ISET|VSET|BDES|BCTRL|PDES|ADES
setpoint+readback: set and read|set and actual|set and measured|set and readback|set vs readback
    |set vs actual
readback: readback|read back|readout|reading|measured|measurement|actual|monitored|показание|измеренный|фактический
    |rd bk|read only|реальный|обратное чтение
    |RB|RBV|RBK|RBCK|RDBK|RDB|RD|READ|MON|MEA|MES|MEAS|ACT|GET|AI|AM|IMON|VMON|BACT|PACT|AACT
"""

# A channel with one of these is meant only when it is asked for.
ASPECTS = """
status ~ open,closed,switch: status|state|health|condition|healthy|статус|состояние|STS|STAT|STA
fault < status ~ alarm,interlock,status: fault|faulted|error|failure|trip|tripped|авария|ошибка|неисправность|отказ|сбой
    |FLT|ERR|FAIL
alarm < status ~ fault,interlock: alarm|warning|alert|тревога|сигнализация|предупреждение|ALM|ALRM|WARN
interlock < status ~ fault: interlock|permit|блокировка|ILK|INTLK|ILCK|ITLK|INTLCK
ready < status ~ status: ready|readiness|готовность|готов|RDY|OK
valid < status ~ status: valid|validity|достоверность|VLD
connected < status: connected|connection|online|связь|подключен|CONN
switch < status ~ status: on off|on or off|power on|power state|powered|enable|enabled|disabled|switched on|turned on
    |energized|running|включен|выключен|включение|вкл|ON|OFF|ENA|ENBL|ENAB|EN|ONOFF
open ~ status,position: open|opened|открыт|открытый|OPN
closed ~ open,status,position: closed|close|shut|закрыт|закрытый|CLS|CLSD
command ~ setpoint: command|control|команда|управление|CMD|CTL
reset: reset|сброс|RST
mode: mode|режим
golden: golden|reference|nominal|design|ideal|эталон|эталонный|опорный|золотой|номинальный|проектный|GOLD|REF|NOM
inserted ~ status,position: insert|inserted|retract|retracted|in out|in or out|введен|выведен
offset: offset|смещение нуля|офсет|сдвиг|OFS|OFFS|OFST
gain: gain|усиление|коэффициент усиления
calibration: calibration|scale factor|калибровка|CAL|CALIB
limit: limit|threshold|tolerance|предел|порог|допуск|LIM|LIMT|THR|THRESH|HIHI|LOLO|TOL
average: average|averaged|mean|средний|усредненный|AVG|AVE
rms: rms|jitter|noise|ripple|standard deviation|stability|скз|шум|пульсации|STD|SDEV
maximum ~ high: maximum|max|highest|peak|максимум|максимальный|пиковый
minimum ~ low: minimum|min|lowest|минимум|минимальный
raw: raw|сырой|необработанный|ADC
ramp: ramp|ramp rate|slew|slew rate|скорость нарастания|RMP
waveform: waveform|trace|turn by turn|buffer|осциллограмма|пооборотный|WF|WFM|TBT|HIST
trigger: trigger|запуск|триггер|TRIG|TRG
polarity: polarity|полярность|POL
"""
