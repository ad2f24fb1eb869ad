"""A whole run, against loopback servers in the providers' own protocols."""

from tests.support.banks import journal, make_bank
from tests.support.model_server import verdict
from tests.support.providers import ProviderServer, Say


def test_anthropic_answers_blind_and_gemini_judges(casebook, tmp_path):
    make_bank(tmp_path, [["FR", "Capital of France?", "Names the city on the Seine", "Names Atlantis"]])
    with ProviderServer() as model, ProviderServer() as judge:
        model.respond = lambda request: Say("It is Paris.", reasoning="Lyon, perhaps", tokens=(30, 7))
        judge.respond = lambda request: Say(verdict({"I1": True, "N1": False}, quotes={"I1": "Paris"}))
        done = casebook(
            *("run", "bank.xlsx", "--json"),
            *("--model", "anthropic/claude-haiku-4-5", "--judge", "gemini/gemini-2.5-flash"),
            env={
                "ANTHROPIC_BASE_URL": model.url,
                "ANTHROPIC_API_KEY": "sk-ant-12345",
                "GEMINI_API_BASE": judge.url,
                "GEMINI_API_KEY": "AIza-67890",
            },
        )
    (asked,), (judged,), (result,) = model.requests, judge.requests, done.run["results"]
    assert (result["status"], result["answer"], result["needs_review"]) == ("pass", "It is Paris.", False)
    assert (result["usage"]["input_tokens"], result["usage"]["output_tokens"]) == (30, 7)
    assert asked.path.endswith("/v1/messages") and ":generateContent" in judged.path
    assert "sk-ant-12345" in asked.text and "AIza-67890" in judged.text
    assert not any(word in asked.text for word in ("Seine", "Atlantis", "AIza"))
    assert not any(word in judged.text for word in ("Lyon", "haiku", "sk-ant"))
    assert not any(key in str(journal(tmp_path)) + done.output for key in ("sk-ant-12345", "AIza-67890"))
