"""Which of a support chat's speakers is the customer, and which one answers."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

Side = Literal["user", "assistant", "system"]

_NAMES: dict[Side, re.Pattern[str]] = {
    "system": re.compile("system(?: message)?|系统(?:消息|提示|通知)?"),
    "assistant": re.compile(
        r"(?<![a-z])(?:assistant|agent|(?:chat|ro)?bot|ai|support|operator|staff|rep|representative|advis[eo]r"
        r"|admin|help ?desk|seller|model|service|care|outbound|outgoing|(?:chat)?gpt|claude|gemini|copilot"
        r"|asistente|agente|conseiller|assistent)(?![a-z])"
        "|客服|机器人|機器人|助手|助理|坐席|座席|人工|商家|卖家|店员|小二|售后|售前|顾问|模型|豆包|オペレーター|상담원"
    ),
    "user": re.compile(
        r"(?<![a-z])(?:user|human|customer|client|visitor|guest|caller|buyer|patient|student|requester|contact"
        r"|inbound|incoming|usuario|cliente|kunde|utilisateur)(?![a-z])|^(?:me|you|我)$"
        "|用户|用戶|客户|客戶|顾客|顧客|访客|游客|买家|患者|学生|会员|客人|お客様|ユーザー|고객"
    ),
}
_GREETING = re.compile(
    r"(?:how|what) (?:can|may) (?:i|we) (?:help|assist|do for)|thanks?(?: you)? for (?:contact|reach|call)"
    "|welcome to|(?:可以|能)帮[您你]|为[您你]服务|欢迎(?:光临|咨询|来到|致电)",
    re.IGNORECASE,
)


def side_of(name: str) -> Side | None:
    """By the name alone. `Customer service` answers, so that side is tried before the customer's."""
    name = name.casefold().replace("_", " ").strip()
    if _NAMES["system"].fullmatch(name):
        return "system"
    return (
        "assistant" if _NAMES["assistant"].search(name) else "user" if _NAMES["user"].search(name) else None
    )


def sides_of(said: Sequence[tuple[str, str]]) -> tuple[Mapping[str, Side], str]:
    """Each name's side, from names and what they said. The sentence tells of a guess, if one was needed."""
    known = {name: side_of(name) for name, _ in said}
    unknown = [name for name, side in known.items() if side is None]
    asker, guess = None, ""
    if unknown and "user" not in known.values():
        opening = next(text for name, text in said if name == unknown[0])
        asker = unknown[1] if len(unknown) > 1 and _GREETING.search(opening) else unknown[0]
        if len(unknown) > 1:
            guess = (
                f'"{asker}" was taken for the one who asks. If that is wrong, delete the row, and write '
                '"Customer" in place of that person\'s name.'
            )
    return {name: side or ("user" if name == asker else "assistant") for name, side in known.items()}, guess
