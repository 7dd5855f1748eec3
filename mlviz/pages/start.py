"""The page Start here."""

from mlviz.pages.page import Page


class Start(Page):
    path = "start"
