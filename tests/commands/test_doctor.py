def test_doctor_names_what_is_missing_and_never_shows_a_key(casebook, bank):
    done = casebook("doctor", "--json", env={"OPENAI_API_KEY": "sk-secret"})
    checks = {check["name"]: check for check in done.json["checks"]}
    assert checks["Bank"]["ok"] and checks["Key: openai"]["ok"]
    assert not checks["Key: anthropic"]["ok"] and "ANTHROPIC_API_KEY" in checks["Key: anthropic"]["detail"]
    assert "sk-secret" not in done.output
