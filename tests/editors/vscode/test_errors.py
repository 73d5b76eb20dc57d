"""The picker says when nothing explains an error, or has a phrase."""

from playwright.sync_api import expect

SINGLE_USE = "Refresh tokens are single-use"


def test_an_unknown_error_is_said_to_be_so_and_the_rest_is_folded(editor):
    editor.close_editors()
    editor.command("Postil: Seen This Before?")
    editor.answer("Seen This Before?", "fatal: the mirror did not refresh its catalogue")
    expect(editor.row("No memory explains this")).to_be_visible()
    expect(editor.row(SINGLE_USE)).to_have_count(0)
    editor.row("only share").click()
    expect(editor.row(SINGLE_USE)).to_contain_text("only shares words")
    editor.press("Escape")


def test_a_phrase_that_nothing_has_gives_the_matches_without_it(editor):
    editor.command("Postil: Recall")
    editor.titled("Recall")
    editor.type('"tokens refresh"')
    expect(editor.row("These match its words")).to_be_visible()
    editor.press("Enter")
    expect(editor.tab).to_contain_text("single-use.md")
