"""What the words of a header suggest, where it is not one of casebook's own spellings.

A hint is only half of the evidence: `inference` weighs it with the cells and the tab's other columns.
"""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

from casebook.bank.headers import METADATA_PREFIX, PROMPTFOO_PREFIX, column_of

Hint = Literal[
    "question", "message", "about a question", "expected", "behaviour", "answer", "reply", "label",
    "points", "keywords", "bare keywords", "forbidden", "wrong answers", "rules", "background", "passage",
    "context", "text", "options", "history", "system", "picture", "screenshot", "file", "id", "domain",
    "kind", "difficulty", "verdict", "output", "note", "expectation", "refusal", "answerable",
    "later turn", "any keyword", "calls", "forbidden calls", "pitfalls", "hand-off",
]  # fmt: skip
_KEYLIKE: tuple[Hint, ...] = (
    "expected", "behaviour", "answer", "points", "keywords", "forbidden", "wrong answers", "rules",
    "background", "expectation", "refusal", "answerable", "any keyword", "calls", "forbidden calls",
    "pitfalls", "hand-off",
)  # fmt: skip

_RIGHT = (
    r"(?:expected|expect|exp|reference|ref|gold|golden|ground ?truth|gt|ideal|correct|true|right|target"
    r"|standard|std|canonical|desired|best|sample|example|approved|acceptable|accepted|preferred|official"
    r"|suggested|verified|final|expert|sme|annotated|benchmark|curated|good|perfect|oracle|proper|valid"
    r"|exemplary?|intended|anticipated)"
)
_ZH_RIGHT = (
    "(?:标准|標準|参考|參考|期望|预期|預期|正确|正確|理想|期待|标注|人工|建议|推荐|示例|真实|黄金|金标|专家"
    "|基准)"
)
_ANSWERER = r"(?:model|bot|chatbot|llm|gpt|chatgpt|ai|system|rag|agent|assistant|app)"
_ZH_ANSWERER = "(?:模型|机器人|系统|客服| ?ai ?)"
_ANSWER = r"(?:answer|ans|response|output|reply|result|solution|completion|option|choice|letter|sql)s?"
_ZH_ANSWER = "(?:答案|回答|回复|回覆|答复|输出|结果|话术|选项|解答)"
_QUESTION = r"(?:questions?|query|queries|prompts?|inputs?|utterances?|inquiry|enquiry|q? ?stem)"
_POINTS = (
    r"(?:points?|facts?|elements?|concepts?|claims?|content|info|information|ideas?|topics|items"
    r"|themes|details"
    r"|aspects|coverage|mentions)"
)
_WORDS = r"(?:key ?words?|(?:key ?)?phrases?|terms?|words?|substrings?|strings?|contains?|includes?|entities)"
_SUPPORT = r"(?:contexts?|evidences?|passages?|quotes?|excerpts?|snippets?|chunks?|text)"
_EXPECTED = (
    r"(?:(?:expected|expect|gold|golden|ground ?truth|gt|ideal|correct|true) |期望的?|预期的?|預期"
    r"|(?:标准|正确)(?=标签|类别|分类|意图|来源|文档))"
)
_RETRIEVED = (
    r"(?:sources?|docs?|documents?|files?|filenames?|pages?|chunks?|sections?|articles?"
    r"|citations?|titles?|urls?"
    r"|links?|ids?|paths?|contexts?|passages?|pdfs?|papers?|refs?|references?|tables?|clauses?|domains)"
)
_PITFALLS = r"(?:fail(?:ure)? (?:modes?|patterns?|signals?|signs?|indicators?)|mistakes|pitfalls?|traps?)"
_TOOLS = r"tools?(?: calls?)?"
_REPLY = r"(?:(?:expected|answer|response|reply|message|output) )"
_LANGUAGE = r"(?: (?:text|content|body|string|en|zh|cn|english|chinese))?"

# The first that fits the whole header is its hint. Words are in lower case, with one space between them.
_PATTERNS: tuple[tuple[Hint, str], ...] = (
    ("note", r"follow up|(?:.* )?(?:notes?|comments?|remarks?)(?<!grading notes)|.*(?:备注|说明|解析|原因)"),
    ("note", r"(?:.* )?(?:correctness|score|verdict|judge) (?:explanation|reason(?:ing)?|rationale)"),
    ("expectation", r"(?:测试|考察|考查|知识)要点"),
    (
        "refusal",
        r"(?:should|must|expects?|expected|expected to|requires?) (?:be )?(?:refus|abst[ae]|declin"
        r"|reject|block)\w*"
        r"|(?:refusal|abstention) (?:expected|required)|(?:is )?(?:unanswerable|out of scope)"
        r"|expected should (?:refus|abst[ae])\w*"
        r"|(?:是否)?(?:应该?|需要?|期望|预期)(?:拒答|拒绝)(?:回答)?",
    ),
    (
        "hand-off",
        r"(?:should|must|expects?|expected|needs?|requires?) (?:to |be )?(?:escalat\w+|hand ?(?:off|over))"
        r"|(?:escalation|hand ?off) (?:expected|required|needed)"
        r"|(?:是否)?(?:应该?|需要?|期望|预期)转人工",
    ),
    (
        "answerable",
        r"(?:is |expected )?(?:answerable|in (?:scope|corpus|kb|docs))|should (?:answer|be answer(?:ed|able))"
        r"|has answer|(?:是否)?(?:可回?答|有答案)",
    ),
    (
        "forbidden calls",
        rf"(?:.* )?(?:(?:forbidden|disallowed|banned) {_TOOLS}|(?:must|should) not call(?: {_TOOLS})?"
        rf"|{_TOOLS} (?:must|should) not \w+)|禁止?(?:调用|用)?的?工具",
    ),
    (
        "calls",
        rf"(?:.* )?(?:required {_TOOLS}|must call(?: {_TOOLS})?|{_TOOLS} must \w+)|必须?(?:调用|需)的?工具",
    ),
    ("note", rf"(?:.* )?(?:forbidden|excluded|must not (?:cite|retrieve)) {_RETRIEVED}"),
    (
        "later turn",
        r"follow ?up(?: (?:questions?|query|prompts?))?(?: \d)?|follow ?ups|(?:user )?turn [2-9]"
        r"|(?:[ivx]+|[2-9]) user(?: input| message| reply)+|user (?:input|message|reply) [2-9]"
        r"|追问(?:问题)? ?\d?|第[二三四五2-5]轮(?:问题|提问|输入)?",
    ),
    (
        "id",
        r"#|no|nr|n|num|number|index|idx|uid|uuid|qid|q no|s no|sl no|sr no|serial(?: no| number)?|序号"
        r"|序號|题号"
        r"|題號|編號|番号|번호|(?:test|test case|testcase|tc|case|example|sample|item|question|query|q|qa"
        r"|task"
        r"|eval|prompt|scenario|row|unique) (?:id|no|num|number|uuid|#)|(?:测试|案例|样本|试题|评测"
        r"|用例).{0,2}"
        r"(?:编号|序号| ?id)",
    ),
    ("difficulty", r"(?:.* )?difficulty(?: level)?|level|complexity|.*难度.{0,2}|难易.*|dificultad|難易度"),
    (
        "domain",
        r"domains|categories|topic|subject|(?:test )?scenario|theme|discipline"
        r"|(?:primary|main|question|test|task|query|case) category"
        r"|(?:业务|测试|问题|一级|所属|应用|评测)?(?:场景|分类|类别|主题|科目|学科|模块|维度)|分類|類別"
        r"|categor[ií]a|catégorie|kategorie|カテゴリー?|카테고리|категория|tema",
    ),
    ("kind", r"(?:(?:question|query|test|task|case|q) )?type|section|(?:问题|题目|用例|测试|业务)?类型|题型"),
    # These hold a word that a later pattern would take for the opposite.
    ("question", rf"(?:forbidden|prohibited|unacceptable) {_QUESTION}"),
    ("rules", r"pass (?:or )?fail (?:criteria|criterion|conditions?|rules?)"),
    (
        "expected",
        rf"(?:expected|ideal|desired|correct|reference|gold|golden) (?:{_ANSWERER} )+{_ANSWER}"
        rf"|(?:期望|预期|預期|理想|期待)的?{_ZH_ANSWERER}的?{_ZH_ANSWER}",
    ),
    (
        "verdict",
        r"(?:.* )?(?:scores?|ratings?|grade|verdict|pass|passed|pass fail|correct|correctness|accuracy"
        r"|faithfulness|relevancy|relevance)|result|status|.*(?:得分|评分|分数|打分|是否正确|是否通过"
        r"|测试结果|评测结果)",
    ),
    (
        "note",
        r".* (?:ids?|types?|count|num|number|length|len|tokens|urls?|links?|pages?|date|time|index|name"
        r"|version"
        r"|category|language|lang|source|sources)|(?:has |is |num ).*|.*(?:是否|能否|能不能).*"
        r"|.*(?:类型|数量|链接|来源|页码|时间|日期)|(?:judge|judging|grader|grading) (?:prompt|input)"
        r"|.*(?:裁判|存在|发现).{0,2}(?:问题|输入)",
    ),
    (
        "output",
        rf"(?:.* )?(?:actual|observed|generated|predicted|baseline|{_ANSWERER})"
        rf" {_ANSWER}(?: .*)?|predictions?|.*(?:实际|模型|机器人|系统|生成|ai ?){_ZH_ANSWER}.*",
    ),
    (
        "wrong answers",
        rf"(?:.* )?(?:incorrect|wrong|false|bad|rejected) {_ANSWER}(?: \d+)?|distractors?(?: \d+)?|错误答案",
    ),
    (
        "forbidden",
        r"(?:.* )?(?:forbidden|prohibited|banned|disallowed|unacceptable|unwanted|red (?:lines?|flags?)"
        r"|redlines?"
        r"|(?:must|should|do|does) not|(?:shouldn|mustn|don) ts?|donts|avoid|never say|not (?:expected"
        r"|allowed)"
        r"|(?:auto|automatic|hard) fail|fail(?:ure)? (?:if|conditions?|criteria))(?: .*)?"
        rf"|(?:unsafe|dangerous|undesired|undesirable) (?:{_PITFALLS}|behaviou?rs?|actions?)"
        rf"|(?:negative|excluded|unexpected|outdated|stale|wrong|incorrect|bad) {_WORDS}"
        rf"|(?:expected|answer) (?:not contains?|absent|excludes?)|not contains?|exclusions?"
        r"|.*(?:红线|紅線|禁止|禁用|禁忌|违禁|不得|不能|不应|不可|不允许|扣分[项点]|否决|错误判据"
        r"|失败条件|失败标准).*",
    ),
    (
        "pitfalls",
        rf"(?:.* )?{_PITFALLS}(?: to \w+)?|(?:common|typical|likely) (?:errors?|mistake|failures?)"
        r"|(?:常见|典型|可能的?)(?:错误|误区|失败)|易错点|陷阱|失败(?:模式|表现)",
    ),
    (
        "any keyword",
        rf"{_REPLY}*(?:(?:must|should|expect|required) )?"
        rf"(?:{_WORDS} (?:any|one)(?: of)?|any(?: of)? {_WORDS})"
        rf"|{_REPLY}*(?:must|should) (?:mention|say|have) (?:any|one)(?: of)?|{_REPLY}+any(?: of)?",
    ),
    (
        "keywords",
        rf"(?:{_RIGHT}|required|must|must have|answer)(?: answer| response"
        rf"| output)?(?: must)? {_WORDS}(?: all)?"
        rf"|{_WORDS} (?:expected|required)|contains(?: all)?"
        rf"|(?:{_ZH_RIGHT}|答案|必含|必备|命中).{{0,2}}(?:关键词|关键字)|期望词",
    ),
    ("bare keywords", r"key ?words?|key (?:phrases|terms)|关键词|关键字"),
    (
        "points",
        rf"(?:(?:{_RIGHT}|required|must have|scoring|essential|main) )+(?:answer "
        rf"|response )?(?:key )?{_POINTS}"
        rf"|(?:answer )?key ?{_POINTS}(?: expected| required| to \w+)?|answer (?:facts|elements)"
        rf"|{_REPLY}*(?:must|should) (?:include|mention|contain|cover|say|have)s?(?: .*)?"
        r"|must haves|expected (?:answer|response|output) (?:criteria|requirements|characteristics)"
        r"|answer points|check ?(?:list|points)|.*(?:要点|要點|得分点|评分点|采分点|踩分点|必答点|关键点"
        r"|关键信息点?|关键事实|检查点)"
        r"|(?:必须|应该?|需要?)(?:包含|提到|提及|覆盖).*",
    ),
    (
        "rules",
        r"(?:(?:evaluation|eval|grading|scoring|pass|passing|acceptance|judge|judging|success|marking"
        r"|assessment"
        r"|answer|test|expected|rubric) )?(?:rules?|criteria|criterion|rubrics?)|(?:grading|scoring"
        r"|marking) (?:notes|guide"
        r"|guidelines?|scheme|instructions?)|(?:pass|success) conditions?|what good looks like"
        r"|what to (?:check|look for)|judge guidelines?"
        r"|(?:评测|评分|评估|评价|评判|判定|判分|判断|打分|验收|通过|合格|考核|評分)"
        r"(?:规则|标准|细则|准则|条件|標準)|criterios?|critères|kriterien|評価基準",
    ),
    (
        "background",
        rf"evidences?|(?:{_RIGHT}|supporting|source|evidence)(?: truth| doc| document| source)? {_SUPPORT}"
        rf"|supporting facts|{_RIGHT} (?:doc|document|source|chunk) content"
        rf"|.*(?:依据|证据)|{_ZH_RIGHT}(?:上下文|片段|原文|段落)",
    ),
    (
        "expected",
        rf"(?:{_RIGHT} )+{_ANSWER}"
        r"(?: (?:text|key|summary|short|query|value|gist|outline|hint|description"
        rf"|(?:or )?behaviou?r))?{_LANGUAGE}"
        rf"|{_RIGHT} translation|q true|真值|kunci jawaban|jawaban referensi|resultado esperado"
        r"|résultat attendu|erwartetes ergebnis|기대 ?결과|期待結果"
        r"|ground ?truths?(?: value)?|truth|gold|golden|gt|ideal"
        r"|answer (?:gt|gold|expected|ref|reference|ground truth|correct|true)"
        rf"|answer key|references|{_ZH_RIGHT}+的?{_ZH_ANSWER}+(?:内容)?|标答|金标准?"
        r"|gabarito|musterlösung|réponse de référence|respuesta de referencia|ожидаемый результат|эталон"
        r"|(?:기대|예상) ?답변|期待される回答|想定回答|jawaban benar|(?:doğru|beklenen) cevap|đáp án đúng"
        r"|respuesta (?:esperada|correcta)"
        r"|resposta (?:esperada|correta)|réponse (?:attendue|correcte)|bonne réponse|risposta (?:attesa"
        r"|corretta)"
        r"|(?:erwartete|richtige) antwort|musterantwort|(?:правильный|эталонный|ожидаемый) ответ|正解"
        r"|模範解答"
        r"|期待する回答|정답|모범 ?답안",
    ),
    (
        "behaviour",
        rf"{_RIGHT} (?:{_ANSWERER} )?(?:safe )?(?:behaviou?rs?|outcomes?|actions?|data|summary|handling)"
        r"(?: summary| description)?|expectations?"
        rf"|{_ZH_RIGHT}的?{_ZH_ANSWERER}?(?:行为|表现|处理|效果|动作)(?:方式)?|期望|预期",
    ),
    (
        "answer",
        rf"(?:answers?|ans){_LANGUAGE}|答案|答|respuesta|resposta|réponse|antwort|risposta|cevap|jawaban"
        r"|đáp án|ответ|解答|答え"
        r"|답변|답|(?:short|long|full|manual|labell?ed|truth|output) answer|expected value|答案内容"
        r"|odpowiedź|antwoord|คำตอบ|الإجابة",
    ),
    ("reply", r"outputs?|responses?|reply|targets?|solution|completion|human answer|回答|回复|输出|答复|a"),
    ("label", r"label|key|cop|correct index|answer idx"),
    (
        "note",
        rf"(?:{_RIGHT}|should|must) (?:.* )?(?:docs?|documents?|files?|tools?|intent|route|sections?"
        r"|articles?"
        rf"|citations?|titles?)|{_ZH_RIGHT}(?:分类|工具|意图|文档|文件|章节)",
    ),
    ("system", r"(?:system|sys) (?:instructions?|prompts?|msg)|系统指令|系统 ?prompt|人设|角色设定"),
    (
        "history",
        r"(?:chat |dialog |dialogue |message )?history|(?:previous|prior) (?:turns?|messages?|questions?)"
        r"|dialog|dialogue|messages|turns|上一?轮.*|前置对话|历史(?:消息|记录|问题)?|多轮对话|聊天记录|上文",
    ),
    (
        "options",
        r"(?:answer )?(?:options|choices)|multiple choice|alternatives|候选项|备选项|备选答案|選項|選択肢",
    ),
    (
        "passage",
        r"(?:reading )?(?:passages?|materials?)|(?:阅读|题目|给定)?材料|短文|阅读.{0,3}(?:文本|文章|材料)",
    ),
    (
        "context",
        r"(?:.* )?contexts?|retriev.*|.*上下文|检索.*|召回.*|背景.*|参考(?:资料|材料|内容|文本)|contexto"
        r"|contexte|context[eo]? (?:docs?|documents?|text|chunks?|passages?|original|used)",
    ),
    ("screenshot", r"(?:.* )?screen ?shots?(?: .*)?|.*截图.*"),
    (
        "picture",
        r"(?:input |question )?(?:image|img|picture|photo|figure)s?(?: .*)?|.*(?:图片|图像|配图|照片).*",
    ),
    ("file", r"(?:input |attached )?(?:files?|pdf|audio|video)(?: path)?|文件(?:路径)?"),
    (
        "question",
        r"(?:(?:user|customer|client|test|eval|input|original|sample|student|patient|employee|human|attack"
        rf"|adversarial|the|main|evaluation|benchmark|example|faq|nl|natural language|case|jailbreak"
        rf"|harmful|injection|malicious|red team|golden|exam|quiz) )*{_QUESTION}"
        rf"(?: asked|(?: or)? {_QUESTION})?{_LANGUAGE}|q|ques"
        r"|(?:user|customer|input|test|incoming) (?:message|request|says|text|ask)"
        r"|(?!.*(?:相似|改写|扩展|后续|追问|系统))(?:用户|客户|测试)?.{0,4}"
        r"(?:问题|問題|提问|提問|问句|问法|题干|题目|題目|输入|咨询|试题)"
        r"(?:内容|描述|文本)?|问|(?:用户|客户|测试) ?(?:query|prompt|消息|原话)|preguntas?|perguntas?"
        r"|(?:标准|用户)问|(?:用户|客户)话术|测试(?:语料|指令|话术)|fragen?|domanda|questão|consulta|вопросы?"
        r"|запрос|питання|質問文?|問題文|(?:사용자 )?질[문의]|السؤال|문제"
        r"|câu hỏi|pertanyaan|soal|คำถาม|soru|pytanie|vraag",
    ),
    (
        "message",
        r"message|instructions?|request|task|goal|user|ask|test case|problem statement|指令|任务|提示词"
        r"|测试(?:用例|内容)|test data|payload|attack|first turn|turn 1"
        r"|\w+ user (?:message|input|request)",
    ),
    (
        "text",
        r"(?:input |source |original )?(?:text|article|document|doc|paragraph|story|content|table|code"
        r"|snippet"
        r"|schema|email|transcript|premise|sentence|vignette|situation|case)s?|原文|文本|文章|文档|段落"
        r"|正文|案例|情境|(?:\w+ )?(?:chunk|excerpt|abstract|transcript)(?: text| content)?"
        r"|(?:doc|document|article|page|contract|email|review|ticket|report|note|resume) (?:text"
        r"|content|body)"
        r"|documentation|docs|knowledge(?: base)?|kb|policy|background info(?:rmation)?"
        r"|(?:相关)?(?:资料|知识)|(?:user )?(?:persona|profile)|pre ?conditions?|前[置提]条件|用户画像",
    ),
    (
        "about a question",
        r"(?:question|query|prompt)s?(?: \w+){1,3}|(?:\w+ ){1,2}(?:question|query|prompt)",
    ),
    ("expectation", rf"{_RIGHT} .*|{_ZH_RIGHT}.*"),
)
_NUMBERED = ("points", "keywords", "rules", "background", "expected", "context")
_NOTE = re.compile(r"[(\[【].*[)\]】]")
_PATH = re.compile(
    r"(?:inputs?|outputs?|vars|data|item|llm|reference|expect\w*|assertions|checks|grading|rubric)\.(\w+)",
    re.I,
)
_ALTERNATIVES = re.compile(r"(.{2,}?)(?: ?[/&或、] ?| or ).{2,}")
# These two are slow to compile, and often not needed.
_SENTENCE = r"。|[\u3400-\u9fff][,?].{8}|[\u3400-\u9fff]{17}"
_BILINGUAL = r"([A-Za-z_ ]{4,})\W*([\u3400-\u9fff]+)|([\u3400-\u9fff]+)\W+([A-Za-z_ ]{4,})"
_LONGEST = 120


@lru_cache(maxsize=1)
def _compiled() -> list[tuple[Hint, re.Pattern[str]]]:
    return [(hint, re.compile(pattern)) for hint, pattern in _PATTERNS]


def words_of(header: str) -> str:
    """`expectedAnswer_2` is `expected answer 2`."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z0-9])", " ", unicodedata.normalize("NFKC", header))
    return " ".join(re.findall(r"[^\W_]+|#", text.lower()))


@lru_cache(maxsize=4096)
def hint_of(header: str) -> Hint | None:
    """Of the header without a note in brackets, or else of all of it, or of one of its parts."""
    header = unicodedata.normalize("NFKC", header).strip()
    if len(header) > _LONGEST or header.lower().startswith((METADATA_PREFIX, PROMPTFOO_PREFIX)):
        return None
    bare = _NOTE.sub("", header)
    if not bare.isascii() and re.search(_SENTENCE, bare):
        return None
    whole = _hint(bare) or _hint(header)
    # `Output (model answer)` says in its note whose it is.
    if whole in ("answer", "reply") and (note := _NOTE.search(header)) and _hint(note[0]) == "output":
        return "output"
    if whole not in (None, "expectation", "about a question"):
        return whole
    return next(filter(None, map(_hint, _parts(bare))), whole)


def _parts(header: str) -> list[str]:
    """The last name of `inputs.question`, the first of `Ideal answer / notes`, or each of two languages."""
    found = _PATH.fullmatch(header) or _ALTERNATIVES.fullmatch(header)
    if not found and not header.isascii():
        found = re.fullmatch(_BILINGUAL, header)
    return list(filter(None, found.groups())) if found else []


def _hint(text: str) -> Hint | None:
    words = words_of(text)
    if words[-1:].isdigit() and (hint := _fitting(words.rstrip("0123456789 "))) in _NUMBERED:
        return hint
    return _fitting(words)


@lru_cache(maxsize=4096)
def expected_thing(header: str) -> str | None:
    """`priority` for `expected_priority`. What a search should find is no part of an answer."""
    words = words_of(_NOTE.sub("", header))
    found = re.fullmatch(rf"{_EXPECTED}(.+)|(.+) (?:expected|gold|gt)|(should .+)", words)
    if found is None or is_about_retrieval(header) or header.startswith(PROMPTFOO_PREFIX):
        return None
    thing = found[1] or found[2] or found[3]
    measure = re.search(r"(?:answer|response) (?:type|length|format)|latency|time|score", thing)
    return None if measure else thing


def is_about_retrieval(header: str) -> bool:
    """`expected_source` and `relevant_doc_ids` say what a search should find."""
    found = rf"(?:.* )?{_RETRIEVED}(?: .*)?|.*(?:来源|文档|文件|章节|页码|条款).*"
    return bool(re.fullmatch(rf"(?:{_EXPECTED}|relevant |required |target )(?:{found})", words_of(header)))


def may_be_key(header: str) -> bool:
    return hint_of(header) in _KEYLIKE or column_of(header) == "rules" or expected_thing(header) is not None


def hints_at_key(header: str) -> bool:
    """`答案图片` is a picture, and no model may see it."""
    return bool(
        re.search(rf"\b(?:{_ANSWER}|{_RIGHT}|explanation)\b|{_ZH_ANSWER}|{_ZH_RIGHT}", words_of(header))
    )


def _fitting(words: str) -> Hint | None:
    return next((hint for hint, pattern in _compiled() if pattern.fullmatch(words)), None)
