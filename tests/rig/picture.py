"""The README's picture: `basalt ui` in Chromium, over objects whose status the real rules have written."""

import sys
import tempfile
from pathlib import Path

from rig import scenes
from rig.browser import basalt_ui, chromium
from rig.eventually import eventually
from rig.showroom import showroom


def objects():
    return [
        scenes.named(scenes.failing(), "billing/invoices"),
        scenes.named(scenes.without_image(), "shop/product-feed"),
        scenes.named(scenes.after_an_outage(), "billing/usage-rollup"),
        scenes.named(scenes.paused(), "data/search-index"),
        scenes.named(scenes.retrying(), "billing/payouts"),
        *scenes.in_order(),
        scenes.named(scenes.recovered(), "shop/price-sync"),
        scenes.named(scenes.healthy("hour", 30, 200), "billing/dunning"),
        scenes.named(scenes.healthy("5m", 3, 20), "shop/cart-reminders"),
    ]


def take(path):
    with tempfile.TemporaryDirectory() as name, showroom(Path(name)) as room, chromium(Path(name)) as tab:
        room.put(*(shown := objects()))
        with basalt_ui(room.kubeconfig, "--context=production") as process:
            tab.open(process.url, height=830)
            eventually(lambda: tab.js("document.querySelectorAll('.strip[role]').length") == len(shown))
            tab.screenshot(path)
        assert not tab.errors


if __name__ == "__main__":
    take(Path(sys.argv[1]))
