# SPDX-License-Identifier: GPL-2.0
"""Sphinx's settings: sphinx-build -W Documentation build/html"""

from urllib.parse import urlsplit

from docutils import nodes  # type: ignore[import-untyped]
from sphinx import addnodes
from sphinx.application import Sphinx

project = "lazypmu"
highlight_language = "none"
html_show_copyright = False


def resolve_file_links(app: Sphinx, page: nodes.document) -> None:
    """Turn links to files into links to pages, or into downloads.

    The pages link each other by file name, which works on a git host and in
    the package. Once turned, a link to a missing file is also a warning.
    """
    for link in list(page.findall(nodes.reference)):
        url = urlsplit(link.get("refuri", ""))
        if url.scheme or not url.path:
            continue
        new: addnodes.pending_xref | addnodes.download_reference
        if url.path.endswith(".rst"):
            new = addnodes.pending_xref(
                refdomain="std", reftype="doc", refdoc=app.env.docname,
                reftarget=url.path.removesuffix(".rst"),
                refexplicit=True, refwarn=True)
        else:
            new = addnodes.download_reference(reftarget=url.path)
        new += nodes.inline("", link.astext())
        link.replace_self(new)


def setup(app: Sphinx) -> None:
    # Sphinx collects the downloads at priority 500, so this must come first.
    app.connect("doctree-read", resolve_file_links, priority=400)
