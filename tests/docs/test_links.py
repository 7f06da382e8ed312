"""All that the manual points at exists."""

import re
from urllib.parse import urlsplit

import pytest

from docs.pages import PAGES, anchors, links
from live_service import ROOT

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_relative_links_and_anchors_resolve(page):
    def resolves(link):
        target = page.parent / link.path if link.path else page
        return target.exists() and (not link.fragment or link.fragment in anchors(target))

    relative = [link for link in map(urlsplit, links(page)) if not link.scheme]
    assert [link.geturl() for link in relative if not resolves(link)] == []


@each_page
def test_the_paths_of_this_tree_exist(page):
    folders = "benchmarks|client|compiler|docker|docs|examples|scripts|service|tests"
    paths = re.findall(rf"`((?:{folders})/[\w./-]+)`", page.read_text("utf-8"))
    assert [each for each in paths if not (ROOT / each).exists()] == []


def test_the_readme_leads_to_every_page():
    readme, *manual = PAGES
    linked = {ROOT / urlsplit(each).path for each in links(readme)}
    assert [each.name for each in manual if each not in linked] == []
