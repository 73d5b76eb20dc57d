"""The picker says when nothing explains an error, or has a phrase."""

TITLE = "Refresh tokens are single-use"


def test_an_unknown_error_is_said_to_be_so_and_the_rest_is_folded(nvim):
    nvim.run("Postil seen fatal: the mirror did not refresh its catalogue")
    nvim.sees("No memory explains this", "that only share")
    assert TITLE not in nvim.screen()
    nvim.press("<CR>")
    nvim.sees("No memory explains this", "only shares words", f"# {TITLE}")


def test_a_phrase_that_nothing_has_gives_the_matches_without_it(shop, nvim):
    nvim.run('Postil recall "tokens refresh"')
    nvim.sees('No memory has "tokens refresh"', f"# {TITLE}")
    nvim.press("<CR>")
    nvim.edits(shop.lesson)
