def test_a_run_on_a_compatible_endpoint_imports_nothing_heavy(casebook, server, bank):
    done = casebook("run", *server.flags(), env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "aiohttp" in imported
    assert not imported & {"litellm", "pandas", "openpyxl", "torch", "docker", "gspread", "rich", "jinja2"}
