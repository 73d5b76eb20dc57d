"""Browsing, filters, plans, Resume, the stand-up and versions, in real Neovim."""

from tests.project import Project

TITLE = "Refresh tokens are single-use"


def enter_on(nvim, text):
    nvim.sees(text)
    nvim.press(f"/\\V{text}<CR><CR>")


def test_browse_by_kind_and_tag_down_to_a_playbooks_entries(shop, start):
    for number in range(60):
        shop.memory(f"facts/fact-{number}", f"# Fact {number}", tags="[trivia]")
    entries = shop.open().entries
    entries.set("rotate-keys", "regions", "eu", {"tier": "longterm"})
    entries.set("rotate-keys", "frankfurt", "the first", {"parent": "regions", "tier": "working"})
    nvim = start(size=(120, 40))
    nvim.run("Postil browse")
    nvim.sees("▾ By kind", "▸ fact 60", "▸ lesson 1", "▸ By tag 2 tags", "▸ By scope", "▸ By source")
    enter_on(nvim, "▸ playbook")
    nvim.sees("▸ Rotate the signing keys")
    nvim.press("j<Tab>")
    nvim.sees("▸ regions longterm")
    nvim.press("j<Tab>")
    nvim.sees("frankfurt working")
    nvim.press("j<CR>")
    nvim.sees("key: frankfurt")
    shop.memory("lessons/new", "# Brand new")
    nvim.sees("▸ lesson 2")

    nvim.run("only | Postil browse tag")
    enter_on(nvim, "▸ trivia")
    nvim.sees("Fact")
    nvim.press("G")
    nvim.sees("Show more 10 not shown")
    nvim.press("k<CR>")
    nvim.until(lambda: nvim.lua("vim.fn.line('$')") == 62)
    nvim.run(f"quit | edit {shop.playbook} | Postil entries")
    nvim.sees("▸ regions longterm")


def test_the_picker_offers_filters_looks_back_and_lengthens(shop, start):
    shop.memory("decisions/old", "# Retry for ever", created="2020-01-01")
    shop.memory("decisions/new", "# Retry three times", created="2021-01-01", supersedes="[old]")
    for number in range(35):
        shop.memory(f"facts/fact-{number}", f"# Walrus {number}")
    nvim = start(size=(120, 40))
    nvim.run("Postil recall")
    nvim.sees("30 of 38")
    nvim.press(":")
    nvim.sees("as-of:", "what held at that time")
    nvim.press("<CR>")
    nvim.sees("kind:fact", "35 memories", "kind:decision")
    nvim.press("de<Tab>")
    assert "Walrus" not in nvim.sees("› kind:decision", "# Retry three times")
    nvim.press("as-of:2020-06-01")
    assert "│ Retry three times" not in nvim.sees("# Retry for ever", "Replaced by")
    nvim.press("<C-u>walrus")
    nvim.sees("30 of 35")
    nvim.press("<Up>")
    nvim.sees("Show more", "5 not shown")
    nvim.press("<CR>")
    nvim.loses("of 35")
    nvim.sees(" 35 ", "# Walrus")


def test_a_plan_is_made_switched_and_finished(shop, nvim):
    def active():
        plan = shop.open().active_plan()
        return plan and plan.memory

    nvim.run("Postil plan")
    nvim.sees("New plan, in shop (private scope):")
    nvim.press("Ship refunds<CR>")
    nvim.sees("# Ship refunds", "is the active plan")
    nvim.press("Go- [ ] Unsaved step<Esc>:Postil plan Tidy the logs<CR>")
    nvim.sees("(private scope): Tidy the logs")
    nvim.press("<CR>")
    nvim.sees("# Tidy the logs")
    nvim.run("Postil plan")
    nvim.sees("4: Switch to “Ship refunds”  shop (private scope)")
    nvim.press("4<CR>")
    nvim.until(lambda: active().title == "Ship refunds")
    assert "Unsaved step" in active().body
    nvim.run("Postil plan")
    nvim.sees("2: Finish “Ship refunds”")
    nvim.press("2<CR>")
    nvim.until(lambda: active() is None)


def test_resume_is_whole_and_current_and_creates_a_layer(shop, start):
    for number in range(6):
        shop.open().checkpoint(f"Step {number} is done")
    nvim = start(size=(130, 50))
    nvim.run("Postil resume")
    assert "Step 0" not in nvim.sees("Step 5 is done", "Show more")
    enter_on(nvim, "earlier checkpoints")
    nvim.sees("Step 0 is done")
    nvim.run("Postil checkpoint Refunds compile.")
    nvim.sees("Refunds compile. ·")
    nvim.press("/Project instructions<CR>")
    nvim.sees("Create in shop (project scope)")
    nvim.press("<CR>")
    nvim.edits(shop.root / ".postil/instructions.md")
    nvim.press("iNever skip a test.<Esc>:write<CR>")
    nvim.until(lambda: nvim.screen().count("Never skip a test.") == 2)


def test_the_stand_up_covers_every_workspace_and_is_copied(shop, start, tmp_path):
    other = Project(tmp_path / "till")
    other.commit()
    other.open().checkpoint("Receipts print", next="Try the cutter")
    shop.open().checkpoint("Refunds compile")
    nvim = start()
    nvim.run("Postil standup week")
    nvim.sees("Stand-up since", "### till", "Receipts print", "### shop", "till: Try the cutter")
    nvim.press("c")
    nvim.sees("as plain text")
    assert "- till\n  - Receipts print\n- shop\n  - Refunds compile" in nvim.lua("vim.fn.getreg()")


def test_a_memory_is_replaced_and_its_chain_walked_both_ways(shop, start):
    newer = shop.root / ".postil/lessons/tokens-may-be-used-twice.md"
    nvim = start(shop.lesson, size=(130, 40))
    nvim.run("Postil replace")
    nvim.sees(f"for shop (project scope): {TITLE}")
    nvim.press("<C-u>Tokens may be used twice<CR>")
    nvim.sees("# Tokens may be used twice", "supersedes", "Two workers")
    assert not newer.exists()
    nvim.run("write")
    nvim.sees(f"Replaces: {TITLE}")
    nvim.run("1 | Postil lens")
    nvim.sees("1: Replaces")
    nvim.press("1<CR>")
    nvim.edits(shop.lesson)
    nvim.sees("⚠ Replaced by: Tokens may be used twice")
    nvim.run("Postil versions")
    nvim.sees("Versions of Tokens may", "in force", "· replaced")
    enter_on(nvim, "in force")
    nvim.sees("1: Open")
    nvim.press("1<CR>")
    nvim.edits(newer)


def test_a_write_names_its_place_first_and_takes_a_scope_and_a_kind(shop, nvim):
    nvim.press(":Postil remember ")
    nvim.sees("Saves to shop (project scope)")
    nvim.press("--scope private --kind=decision Keep --force out")
    nvim.sees("Saves to shop (private scope)")
    nvim.press("<CR>")
    nvim.sees("Remembered")
    nvim.loses("Saves to")
    [saved] = shop.open().recall(scope="private").memories
    assert (saved.memory.title, saved.memory.kind) == ("Keep --force out", "decision")
    nvim.run("Postil remember --private Mine")
    nvim.sees("--private is not known")

    nvim.run("Postil new playbook")
    nvim.sees("Title of the playbook, for shop (project scope):")
    nvim.press("Drain the queue<CR>")
    assert "anchors" not in nvim.sees("# Drain the queue", "kind: playbook")
    assert not shop.git("status", "--porcelain")
    nvim.run("write")
    nvim.sees("Start a run")
    nvim.press(":Postil retire")
    nvim.sees("Changes this memory, in shop (project scope)")


def test_a_checkpoint_stays_in_the_open_project(shop, nvim, tmp_path):
    library = Project(tmp_path / "library")
    file = library.write("lib.py", "def far():\n    pass\n")
    library.commit()
    nvim.run(f"edit {file} | Postil checkpoint")
    nvim.sees("For shop (private scope). Where does the work stand")
    nvim.press("Read the library<CR>")
    nvim.sees("Next step")
    nvim.press("<Esc>")
    nvim.sees("Saved the checkpoint")
    assert [len(each.open().recall(kind="checkpoint").memories) for each in (shop, library)] == [1, 0]


def test_promote_saves_first_and_the_window_follows(shop, start):
    private = shop.open().remember("Staging resets on Mondays", scope="private").memory.file
    shared = shop.root / ".postil/lessons/staging-resets-on-mondays.md"
    nvim = start(private, size=(200, 30))
    nvim.sees("Staging resets")
    nvim.press("GoAt noon.<Esc>:Postil promote project<CR>")
    nvim.until(shared.exists)
    nvim.press("<CR>")
    nvim.edits(shared)
    assert "At noon." in shared.read_text()
    assert nvim.lua("#vim.fn.getbufinfo({ buflisted = 1 })") == 1


def test_a_damaged_memory_shows_though_it_is_not_open(shop, nvim):
    file = shop.write(".postil/lessons/broken.md", "---\ntags: [a\n---\n# Broken\n")
    [found] = nvim.until(lambda: nvim.lua("vim.diagnostic.get(nil, { severity = 1 })"))
    assert nvim.lua(f"vim.api.nvim_buf_get_name({found['bufnr']})") == str(file)
    nvim.run("Postil review")
    nvim.sees("broken.md|")


def test_k_keeps_its_meaning_where_postil_has_nothing_to_say(shop, start):
    shop.write("options.vim", "set tabstop=4\n")
    nvim = start("options.vim")
    nvim.until(lambda: nvim.lua("vim.fn.maparg('K', 'n')"))
    nvim.press("wK")
    nvim.sees("options.txt", "'tabstop'")
