def test_with_no_memory_it_leads_to_suggestions_where_there_is_a_history(project):
    assert "postil suggest" not in project.run("status").stdout
    project.write("pay.py", "RETRIES = 1\n")
    project.commit()
    assert "postil suggest" in project.run("status").stdout
