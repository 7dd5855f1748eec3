"""In place of a page whose dataset is missing: its download, which only the host may start."""

from mlviz.datasets.large import Large
from mlviz.figures.style import Json
from mlviz.pages import elements as el
from mlviz.pages.page import Page
from mlviz.serving import transfers
from mlviz.words import size

START, CANCEL = "download", "cancel the download"


def offer(page: Page, source: Large, commands: list[str]) -> list[Json]:
    is_host, files = page.visitor.on_server_machine or page.visitor.is_teacher, source.files
    if is_host and START in commands and files.addresses:
        transfers.start(source)
    transfer = transfers.TRANSFERS.get(source.id)
    if is_host and CANCEL in commands and transfer:
        transfer.cancel()
    shown = [el.text(f"{source.summary} This dataset is not on this machine yet.", "info")]
    look_again = el.button("Look for the files again", command="look again")
    if transfer and transfer.going:
        page.refresh_seconds = 0.3
        words = f"Downloading: {size(transfer.done)} of {size(transfer.total)}"
        bar = {"type": "progress", "share": min(transfer.done / transfer.total, 1.0), "text": words}
        return [*shown, el.box("status", [bar, *[el.button("Cancel", command=CANCEL)] * is_host])]
    if transfer and not (transfer.cancelled or transfer.error):
        page.refresh_seconds = 1  # it may have ended since the files were looked for
    if not is_host:
        how = f" They can run: mlviz download {source.id}" * bool(files.addresses)
        return [
            *shown,
            el.text(f"Ask whoever runs this server to add it.{how}"),
            el.box("row", [look_again]),
        ]
    if transfer and transfer.cancelled:
        shown.append(el.text("The download was cancelled. Nothing was kept.", "warning"))
    elif transfer and transfer.error:
        shown.append(el.text(transfer.error.removesuffix(files.by_hand()), "error"))
    buttons = [look_again]
    if files.addresses:
        buttons.insert(
            0, el.button(f"Download about {files.megabytes:g} MB", command=START, look="primary")
        )
    kept = "The server fetches it once, and keeps it for everyone who uses this app."
    shown += [el.box("row", buttons), *[el.text(kept, "caption")] * bool(files.addresses)]
    return [*shown, el.text(files.by_hand())]
