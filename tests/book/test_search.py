"""The search page, opened from the disk in Chromium."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.book.conftest import watched_tab
from tests.sampling import sampled

MARKED = "[...CSS.highlights.get('found') ?? []].map(range => range.toString())"
IN_VIEW = """[...CSS.highlights.get('found') ?? []].some(range => {
  const box = range.getBoundingClientRect();
  return range.startContainer.parentElement.checkVisibility()
    && box.top >= 0 && box.bottom <= innerHeight;
})"""
#: For each query, the chapter of its first hit and a word that is marked there.
FIRST_HITS = {
    "369": ("05-layers", "369"),
    "16-16": ("11-extrapolation", "16-16"),
    "1,249": ("05-layers", "1249"),
    "0.47054": ("07-training", "0.470548"),
    "激活": ("02-one-neuron", "activation function"),
    "过拟合": ("06-learning", "overfitting"),
    "softmax": ("04-activations", "softmax"),
    "von Mises": ("13-fe-data", "von mises"),
    "Levenberg-Marquardt": ("06-learning", "levenberg–marquardt"),
    "optimizers": ("06-learning", "optimiser"),
    "backprop": ("06-learning", "backpropagation"),
    "what is early stopping?": ("07-training", "early"),
    "count_parameters": ("05-layers", "count_parameters"),
}


@pytest.fixture
def search(tab, book):
    def search(query):
        tab.goto((book / "search.html").as_uri() + f"?q={quote(query)}")
        return tab.locator("#search-results li")

    return search


@pytest.fixture(scope="module")
def typed_into(browser, book):
    """One search page, for the tests that only read its results."""
    tab, faults = watched_tab(browser)
    with tab.context:
        tab.goto((book / "search.html").as_uri())
        yield tab
        assert faults == []


@pytest.fixture
def results(typed_into):
    def results(query):
        typed_into.locator(".bd-search-container input").fill(query)
        shown = "query => new URLSearchParams(location.search).get('q') === query"
        typed_into.wait_for_function(shown, arg=query, polling=50)
        return typed_into.locator("#search-results li")

    return results


@pytest.mark.parametrize("query", FIRST_HITS)
def test_the_first_hit_is_in_the_chapter_that_explains_it(results, query):
    chapter, word = FIRST_HITS[query]
    hit = results(query).first
    assert word in " ".join(hit.locator("p mark").all_inner_texts()).lower()
    assert f"chapters/{chapter}.html?" in hit.locator("a").get_attribute("href")


@pytest.mark.parametrize("query", sampled(FIRST_HITS, "1,249", "激活", "von Mises"))
def test_the_first_hit_leads_to_its_section_and_marks_the_word(tab, search, query):
    chapter, word = FIRST_HITS[query]
    hit = search(query).first
    title = hit.locator("a").inner_text()
    hit.locator("a").click()
    tab.wait_for_url(f"**/chapters/{chapter}.html?*")
    expect(tab.locator("section:target > :is(h1, h2, h3)")).to_contain_text(title)
    tab.wait_for_function(IN_VIEW)
    assert word in " ".join(" ".join(tab.evaluate(MARKED)).lower().split())


def test_chapters_come_first_and_every_kind_of_hit_lands_on_its_entry(tab, search):
    search("softmax")
    groups = tab.locator("#search-results h2")
    expect(groups.first).to_be_visible()
    names = groups.all_inner_texts()
    assert (names[:2], names[-1]) == (["Chapters", "Glossary"], "Library")
    for query, title, entry in [
        ("激活", "activation function · 激活函数", "term-activation-function"),
        ("softmax", "nn.Softmax", "nnmech.nn.Softmax"),
    ]:
        search(query).get_by_role("link", name=title, exact=True).click()
        expect(tab.locator("dt:target")).to_have_id(entry)
        tab.wait_for_function(IN_VIEW)


@pytest.mark.parametrize(
    ("query", "chapter", "said"),
    [
        ("back propagation", "06-learning", "for “backpropagation”"),
        ("early stoping", "07-training", "for some of the words"),
        ("chapter 7", "07-training", "for “chapter 7”"),
        ("Exercise 3", "03-why-activations", "for “Exercise 3”"),
    ],
)
def test_a_query_is_read_in_other_ways_and_says_which(results, query, chapter, said):
    link = results(query).first.locator("a")
    assert f"chapters/{chapter}.html" in link.get_attribute("href")
    expect(link.page.get_by_role("status")).to_contain_text(said)


def test_a_greek_letter_is_found_by_its_name(results):
    assert results("sigma").all_inner_texts() == results("σ").all_inner_texts() != []


def test_a_number_is_not_found_inside_another(results):
    assert results("470548").count() == 0
    assert results("0.470548").count() > 0


def test_a_word_in_a_fold_is_unfolded(tab, search):
    search("slender pinned Euler").first.locator("a").click()
    tab.wait_for_function(IN_VIEW)
    search("Euler exactly approximate").first.locator("a").click()
    expect(tab.get_by_text("formula gives them exactly")).to_be_in_viewport()


def test_results_follow_the_typing_and_survive_back(tab, search):
    search("")
    tab.locator(".bd-search-container input").fill("von Mises")
    hits = tab.locator("#search-results li")
    hits.first.locator("a").click()
    tab.wait_for_url("**/chapters/*")
    tab.go_back()
    expect(hits.first).to_contain_text("von Mises")


def test_the_search_box_of_a_chapter_leads_here(tab, book):
    tab.goto((book / "chapters/02-one-neuron.html").as_uri())
    tab.keyboard.press("Control+k")
    tab.keyboard.type("369\n")
    expect(tab.locator("#search-results li").first).to_contain_text("369")


@pytest.mark.parametrize("query", ["<img src=x> zzzz", "(((", "\\", "constructor zzzz"])
def test_any_query_stays_text(tab, search, query):
    assert search(query).count() == 0
    expect(tab.get_by_role("status")).to_contain_text(f"has “{query}”")
