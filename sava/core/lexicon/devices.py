"""Where things are, and what they are. `sava.core.lexicon` explains the notation."""

MACHINES = """
storage_ring: storage ring|main ring|накопитель|накопительное кольцо|основное кольцо|SR|STOR|RING|MR
booster: booster|booster ring|booster synchrotron|бустер|бустерный|бустерное кольцо|BR|BO|BST|BOO|BSTR
superconducting_linac < linac ~ linac: superconducting linac|сверхпроводящий линак|SCL
drift_tube_linac < linac ~ linac: drift tube linac|DTL
linac: linac|linear accelerator|линак|линаке|линейный ускоритель|LI|LN|LIN|LA|LNC
transfer_line: transfer line|transport line|transferline|в канале|канал транспортировки|транспортный канал
    |в канале транспортировки|перепускной канал|TL|TRL|LEBT|MEBT|HEBT
booster_to_ring < transfer_line ~ transfer_line: booster to storage|booster to storage ring|booster to ring|BTS|BTR
linac_to_booster < transfer_line ~ transfer_line: linac to booster|LTB|LBT
gun_to_linac ~ injector: gun to linac|GTL
damping_ring: damping ring|accumulator|accumulator ring|накопитель охладитель|DR
"""

PLACES = """
sector: sector|cell|section|arc|superperiod|girder|zone|area|region|octant|quadrant|sextant|сектор|ячейка|секция
    |участок|арка|зона|суперпериод|октант|квадрант|SEC|SECT
injector: injector|preinjector|инжектор|INJ|IN
injection: injection|inject|инжекция|впуск|впускной|INJ
extraction: extraction|extract|ejection|выпуск|выпускной|экстракция|EXTR|EXT
beamline ~ line: beamline|beam line|канал вывода|BL
line ~ beamline: line|линия
front_end: front end|frontend|фронтенд|FE
straight: straight|straight section|прямолинейный промежуток|промежуток
compressor: bunch compressor|chicane|compressor|компрессор|шикана|BC|CHIC
dump: dump|beam dump|beam stop|beamstop|поглотитель|могильник|DMP|BD
accelerator: accelerator|ускоритель|ACC|ACCEL
decelerator: decelerator|замедлитель|DEC|DECEL
fel ~ laser: fel|free electron laser|лсэ|лазер на свободных электронах
terminal: terminal|терминал|кондуктор|TERM
low_energy: low energy|низкая энергия
high_energy: high energy|высокая энергия
tunnel: tunnel|vault|тоннель|туннель|TUN
hall: hall|hutch|room|cave|bunker|зал|помещение
"""

SYSTEMS = """
vacuum > pressure ~ pressure: vacuum|вакуум|вакуумный|VAC|VA
rf: rf|radio frequency|radiofrequency|microwave|вч|свч|высокочастотный
diagnostics: diagnostics|instrumentation|диагностика|DIAG|DI|BI
cryogenics: cryogenics|cryo|cryoplant|криогеника|криогенный|CRY
cooling: cooling|coolant|охлаждение|охлаждающий|COOL|CW|LCW
water ~ cooling: water|вода|водяной|WTR|LCW|H2O
radiation > dose: radiation|radiological|радиация|радиационный|излучение|RAD|RP
timing: timing|synchronization|синхронизация|тайминг|TIM|TMG
safety: safety|protection|безопасность|защита|MPS|PPS|PSS
feedback: feedback|обратная связь|FB|FBK|FDBK|FOFB|SOFB
"""

DEVICES = """
magnet > current: magnet|магнит|MAG|MG|MGT
dipole < magnet > current: dipole|dipole magnet|bend|bending magnet|bend magnet|bender|диполь|дипольный
    |поворотный магнит|поворотник|DIP|DIPOL|BM|BND|MB|DP|B|SBEN|RBEN
quadrupole < magnet > current: quadrupole|quad|quadrupole magnet|quad magnet|квадруполь|квадрупольный|квад
    |квадрупольная линза|Q|QM|MQ|QU|QUA|QP|QD|QL|QT|QA|QB|QC|QN|PQ|QDP|QPL
sextupole < magnet > current: sextupole|sextupole magnet|секступоль|секступольный|SEXT|SEX|SXT|SX|MS
octupole < magnet > current: octupole|октуполь|OCT|OCTU
corrector < magnet > current: corrector|corrector magnet|correction coil|correction magnet|steerer|steering
    |steering coil|steering magnet|orbit corrector|dipole corrector|корректор|корректирующий магнит|COR|CORR|CM|STR|STM
    |STEER|CRR|ST
solenoid < magnet > current: solenoid|соленоид|SOL|SOLN|SLN
lens ~ quadrupole,solenoid: lens|линза|LNS
kicker < magnet: kicker|кикер|инфлектор|ударный магнит|KCK|KIK|KCKR|KIC
septum < magnet: septum|septa|септум|SEP|SEPT
undulator < insertion > gap ~ insertion: undulator|elliptically polarizing undulator|ондулятор|UND|EPU|IVU|USEG
wiggler < insertion > gap ~ insertion: wiggler|вигглер|змейка|WIG|WGL|SCW
insertion > gap: insertion device|вставное устройство|ID
supply: power supply|power supplies|supply|power converter|источник питания|блок питания|PS|PSU|PC
bpm > position: bpm|bpms|beam position monitor|position monitor|orbit monitor|pickup|pick up|stripline|пикап|дпп|бпм
    |датчик положения|датчик положения пучка|монитор положения|монитор положения пучка|PU|PK|BPMS
current_monitor > beam_current,charge ~ beam_current,charge: current transformer|current monitor|beam current monitor
    |charge monitor|wall current monitor|датчик тока|датчик заряда|трансформатор тока|пояс роговского|монитор заряда|ICT
    |FCT|ACCT|BCM|WCM|CT|PCT|BCT
dcct < current_monitor > beam_current ~ current_monitor,beam_current: dcct|dc current transformer
toroid < current_monitor > beam_current,charge ~ current_monitor: toroid|TORO|TOR
faraday_cup > beam_current,charge ~ current_monitor: faraday cup|faraday|cup|цилиндр фарадея|FC|FCUP|FARC
screen > size ~ camera: screen|viewer|view screen|viewscreen|profile monitor|flag|phosphor|люминофор|люминофорный экран
    |экран|профилометр|SCR|SCRN|YAG|YAGS|OTR|OTRS|PROF|PRM
camera ~ screen: camera|камера|CAM|CCD
wire_scanner: wire scanner|wire|harp|проволочный сканер|WS
loss_monitor < radiation > loss ~ loss: loss monitor|beam loss monitor|датчик потерь|монитор потерь|BLM|LM
dosimeter < radiation > dose ~ radiation: radiation monitor|radiation detector|dosimeter|area monitor|дозиметр
    |датчик радиации|радиационный монитор|RM
spectrometer: spectrometer|спектрометр|SPEC|SPECT
collimator: collimator|scraper|коллиматор|скрепер|COL|COLL|SCRP
slit ~ collimator: slit|jaw|blade|щель|SLT
aperture ~ collimator,slit: aperture|iris|апертура|диафрагма|APT|APER
cavity < rf: cavity|resonator|accelerating structure|accelerating section|резонатор|ускоряющая структура
    |ускоряющая секция|CAV|ACCL
klystron < rf ~ amplifier: klystron|клистрон|KLY|KLYS|KL
amplifier: amplifier|transmitter|усилитель|SSA|IOT|AMPLF
modulator: modulator|модулятор|MOD|MDL
buncher < rf: buncher|группирователь|банчер|BUN|BNCH|BUNC|SHB
chopper: chopper|чоппер|прерыватель|CHOP
llrf < rf: llrf|low level rf
oscillator: oscillator|master oscillator|задающий генератор|MO|MOSC|OSC
waveguide < rf: waveguide|волновод|WG
coupler: coupler|ввод мощности|CPL|CPLR
gun: gun|electron gun|egun|photoinjector|electron source|пушка|электронная пушка|GN|EG
source ~ gun: ion source|источник ионов|ионный источник|ISRC|ECR
laser ~ fel: laser|лазер|лазерный|LAS|LSR|LASR
pump < vacuum: pump|насос|PMP|PUMP
ion_pump < pump,vacuum > pressure ~ pump: ion pump|ion getter pump|sputter pump|ионный насос|магниторазрядный насос|нмд
    |IP|IONP|SIP|VIP|IGP|IPMP
turbo_pump < pump,vacuum ~ pump: turbo|turbopump|turbo pump|turbomolecular pump|турбонасос|турбомолекулярный насос|TMP
    |TP
gauge < vacuum > pressure ~ pressure: gauge|gage|vacuum gauge|pressure gauge|vacuum sensor|pressure sensor|вакуумметр
    |датчик вакуума|вакуумный датчик|датчик давления|манометр|VG|GAU|PG|GAUG
ion_gauge < gauge,vacuum > pressure ~ gauge: ion gauge|ionization gauge|hot cathode gauge|IG|HCG
cold_cathode < gauge,vacuum > pressure ~ gauge: cold cathode|cold cathode gauge|penning|penning gauge|CCG|IMG|VGC|GCC
    |VGCC
pirani < gauge,vacuum > pressure ~ gauge: pirani|pirani gauge|convectron|thermocouple gauge|пирани|PIRG|TCG|VGP
valve: valve|gate valve|клапан|шибер|затвор|задвижка|вентиль|VLV|GV|VV|VGV|VALV
gas_analyser < vacuum: residual gas analyzer|residual gas analyser|анализатор газа|RGA
shutter: shutter|stopper|заслонка|SHT|SHTR|SHUT
mirror: mirror|зеркало|MIR|MIRR
monochromator: monochromator|mono|монохроматор|DCM
motor: motor|actuator|mover|stepper|двигатель|мотор|подвижка|привод|MTR|MOT
cryomodule < cryogenics: cryomodule|cryostat|криомодуль|криостат|CRYM|CM
chiller < cooling: chiller|thermostat|чиллер|термостат|CHL|CHLR
thermometer > temperature ~ temperature: thermocouple|thermometer|temperature sensor|термопара|термометр
    |датчик температуры|TC|RTD
event_receiver < timing: event receiver|приемник событий|EVR
event_generator < timing: event generator|генератор событий|EVG
rfq < rf: rfq|radio frequency quadrupole
magnetron < rf: magnetron|магнетрон
circulator < rf: circulator|циркулятор|CIRC
attenuator: attenuator|аттенюатор|ATT|ATTN
stripper: stripper|stripping foil|foil|обдирка|фольга
deflector: deflector|deflecting cavity|дефлектор|TCAV|TDS|DEFL
bump < magnet ~ kicker: bump|bumper|bump magnet|бамп|BMP
fan: fan|blower|вентилятор
door: door|дверь
arrival_monitor: arrival time monitor|beam arrival monitor|BAM
target: target|мишень|конвертер|TGT|TARG
ioc: ioc|иок
focusing+quadrupole: QF|QUADF|QFM
defocusing+quadrupole: QD|QUADD|QDM
skew+quadrupole: SQ|QS|SQUAD|SKQ|SQF|SQD
focusing+sextupole: SF
defocusing+sextupole: SD
horizontal+corrector: HC|CH|CX|XC|HCM|HCOR|XCOR|HSTR|SX|STH|STX|HS|CORH|CORX|DCH|DCX|HCR|HST|KX|HK|MCH|PCH|FCH
vertical+corrector: VC|CV|CY|YC|VCM|VCOR|YCOR|VSTR|SY|STV|STY|VS|CORV|CORY|DCV|DCY|VCR|VST|KY|KZ|VK|MCV|PCV|FCV
horizontal+quadrupole: QH
vertical+quadrupole: QV
"""

# They tell one device, or one of its signals, from its like.
QUALIFIERS = """
focusing: focusing|focussing|фокусирующий|FOC
defocusing: defocusing|defocussing|дефокусирующий|DEFOC
skew: skew|скью|косой|SKW
harmonic: harmonic|гармонический|гармоника|HARM
trim: trim|fine tune|fine tuning|fine adjustment|подстроечный|TRM
neutron < radiation: neutron|нейтрон|нейтронный|NEUT
gamma < radiation: gamma|гамма|GAM
photon: photon|фотон|фотонный|PHOT
cathode: cathode|photocathode|катод|CATH|CAT
anode: anode|анод|ANOD
grid: grid|сетка|сеточный|GRD
bias: bias|запирающий
heater: heater|filament|накал|нагреватель|подогрев|HTR|FIL|HEAT
collector: collector|коллектор|COLL
coil: coil|winding|катушка|обмотка
gas: gas|газ
air: air|воздух
tank: tank|vessel|бак|котел
hydrogen < gas: hydrogen|водород
argon < gas: argon|аргон
caesium: caesium|cesium|цезий|CS
mercury: mercury|ртуть|HG
sample: sample|specimen|образец|SMPL
oil: oil|масло
helium < cryogenics: helium|гелий|гелиевый|HE|LHE
nitrogen < cryogenics: nitrogen|азот|LN2
forward: forward|incident|падающий|прямой|FWD|FW|FORW|FOR
reflected: reflected|reverse|reflection|отраженный|обратный|REV|REFL|RFL|RFLD
inlet ~ upstream: inlet|input|entrance|entry|вход|входной|INP|INL
outlet ~ downstream: outlet|output|exit|return|выход|выходной|OUTL|RET
upstream ~ inlet: upstream|beginning|start|начало|US
downstream ~ outlet: downstream|end|конец|DS
upper: upper|top|верхний|UPR
bottom: bottom|нижний|BOT
left: left|левый
right_side: right|правый
fast: fast|быстрый
slow: slow|медленный
high ~ maximum: high|высокий|HI
low ~ minimum: low|низкий|LO
pulse: pulse|импульс|импульсный|PLS|PULS
bunch: bunch|сгусток|банч|BNCH
middle: middle|halfway|midway|посередине|center|centre|central|mid|середина|центр|центральный|CTR
net: net
total: total|overall|полный|суммарный|TOT
"""

# They add little, and may be missing from a name without changing its meaning.
VAGUE = """
beam: beam|electron beam|пучок|пучком|пучка|пучке
sensor: sensor|monitor|detector|probe|meter|датчик|монитор|детектор|измеритель|DET|SENS
ring: ring|кольцо|кольца
loop: loop|circuit|контур
rate: rate|темп
ends: both ends|either end|each end|оба конца|обоих концах
instant: instantaneous|instant|live|мгновенный|INST
"""
